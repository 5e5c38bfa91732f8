"""Keeps other web pages, which the user's browser may have open, from reading or changing anything."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, for people who come through an SSH tunnel. Another name would be a site that points itself at 127.0.0.1.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, name: str = "review", longest_body: int = 4096) -> None:
        """`name` is what a refusal calls the app."""
        self.app, self._name, self._longest_body = app, name, longest_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope, self._name, self._longest_body) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self.app
        await app(scope, receive, send_with_headers)


def _refusal(scope: Scope, name: str, longest_body: int) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return 403, f"Open the {name} at 127.0.0.1 or localhost."
    followed_a_link = scope["method"] == "GET" and scope["path"] == "/"
    foreign_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_a_link
    if foreign_site or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, f"Only the {name}'s own page may do this."
    if scope["method"] != "POST":
        return None
    # A form on another page can send anything but JSON.
    if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return 415, "Send JSON."
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > longest_body:
        return 413, f"Send at most {longest_body} bytes, with a Content-Length."
    return None
