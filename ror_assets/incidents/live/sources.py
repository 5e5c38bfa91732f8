"""The cameras to watch, from the command line and ror.yaml."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.incidents.recordings.folders import Folders
from ror_assets.project.layout import CONFIG_FILE
from ror_assets.project.settings.camera import CameraSettings, is_address, without_password

_SCHEMES = ("rtsp", "rtsps")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_FORMS = f"Write NAME=rtsp://..., NAME=FOLDER, or the name of a camera in {CONFIG_FILE}."


@dataclass(frozen=True)
class Source:
    camera_id: str
    place: Path | str = field(repr=False)
    """A recorder's folder, or a stream's address with its password."""

    @property
    def shown(self) -> str:
        return without_password(str(self.place))


def sources_of(
    given: Sequence[str], cameras: Mapping[str, CameraSettings], root: Path, pattern: str | None = None
) -> list[Source]:
    """With none given, every camera that has a source. `pattern` is `camera_pattern`."""
    sources = [_source(text, cameras, root) for text in given or (name for name in cameras if cameras[name].source)]
    if not sources:
        raise RorError(f"Name a camera to watch. {_FORMS}")
    names = [source.camera_id for source in sources]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise RorError(f"Two sources are named {twice}. Give each camera a name of its own.")
    if contested := folders_of(sources, pattern).contested():
        raise RorError(
            f"Cameras {' and '.join(contested[1])} would both take {contested[0]}. Give each a folder of its own, or "
            f"set `incidents.log.camera_pattern` in {CONFIG_FILE} to find the camera's name in a file's path."
        )
    return sources


def folders_of(sources: Sequence[Source], pattern: str | None) -> Folders:
    return Folders({one.camera_id: one.place for one in sources if isinstance(one.place, Path)}, pattern)


def _source(text: str, cameras: Mapping[str, CameraSettings], root: Path) -> Source:
    if text in cameras:
        if not (place := cameras[text].source):
            raise RorError(f"{root / CONFIG_FILE}: cameras.{text} has no `source`. Add one, or write {text}=SOURCE.")
        return Source(text, _place(text, place, root))
    name, equals, place = (part.strip() for part in text.partition("="))
    if not (name and equals and place) or re.search("[:@]", name):
        # With its scheme mistyped, nothing says where in the text a password is.
        shown = "A source" if re.search("[:@=]", text) else f"The source {text!r}"
        known = f" It has {', '.join(cameras)}." if cameras else ""
        raise RorError(f"{shown} names no camera. {_FORMS}{known}")
    return Source(name, _place(name, place, Path.cwd()))


def _place(name: str, text: str, base: Path) -> Path | str:
    if not is_address(text):
        folder = (base / expanded(text)).resolve()
        if not folder.is_dir():
            shown = "its source" if re.search("[:@=]", text) else str(folder)
            raise RorError(f"Camera {name}: {shown} is no folder, and no rtsp:// address. For files, use `ror report`.")
        return folder
    scheme, _, rest = _VARIABLE.sub(lambda found: _value_of(name, found, text), text).partition("://")
    # People paste passwords that hold # or /, which would end the host's name.
    login, at, location = rest.rpartition("@")
    address = f"{scheme.lower()}://{quote(login, safe=':%')}{at}{location}"
    if scheme.lower() not in _SCHEMES or not _has_a_host(address):
        raise RorError(
            f"Camera {name}: its address must have the form rtsp://USER:PASSWORD@HOST:PORT/PATH, or rtsps://."
        )
    return address


def _value_of(name: str, variable: re.Match[str], address: str) -> str:
    if variable[1] not in os.environ:
        raise RorError(f"Camera {name}: its address needs the environment variable {variable[1]}. Set it.")
    value = os.environ[variable[1]]
    return quote(value, safe=":") if "@" in address[variable.end() :] else value


def _has_a_host(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
