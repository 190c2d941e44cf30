"""Opening a report in Chromium."""

from contextlib import contextmanager

MARKS_IN_EACH_PLOT = """plots => plots.map(plot =>
    [...plot.querySelectorAll(".cartesianlayer :is(.js-line, .point, .hm image)")]
    .map(mark => mark.getBoundingClientRect()).filter(box => box.width || box.height).length)"""


@contextmanager
def opened(browser, folder, result, width):
    """Yield the drawn page, and insist that it neither complained nor fetched anything."""
    path = folder / "report.html"
    path.write_text(result.page(), encoding="utf-8")
    complaints, requests = [], []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append((message.type, message.text)))
        page.on("pageerror", lambda error: complaints.append(("error", str(error))))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        yield page
    assert [text for kind, text in complaints if kind == "error"] == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
