"""What the browser tests check again and again."""

from playwright.sync_api import expect

PHONE = 360


def is_on(page, entry, status="To check"):
    expect(page.locator("#about")).to_contain_text(entry.event_id)
    expect(page.locator("#status")).to_have_text(status)


def is_playing(page, player="#player"):
    expect(page.locator(f"{player} video")).to_have_js_property("videoWidth", 160)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def hold_back(page, address):
    """Requests whose address holds this wait until the function that is given back is called."""
    page.evaluate(
        """(address) => {
            const [plain, gate] = [window.fetch, new Promise((resolve) => (window.letThrough = resolve))];
            window.fetch = async (url, init) => (url.includes(address) && (await gate), plain(url, init));
        }""",
        address,
    )
    return lambda: page.evaluate("letThrough()")
