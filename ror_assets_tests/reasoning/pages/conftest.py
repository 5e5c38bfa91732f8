import pytest

from ror_assets.reasoning.pages.run_report import write_report


@pytest.fixture
def show(browser, tmp_path):
    """Open a report. Any error in the page, or any request beyond the file itself, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(tmp_path.as_uri()) or faults.append(request.url))

    def open_report(report):
        write_report(tmp_path / "report.html", report)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []
