from tests.tuner.reporting.test_browser import MARKS_IN_EACH_PLOT, browser, opened, pytestmark
from tests.tuner.sweeping.solver import swept
from tuner.reporting.sweep.page import page_of

__all__ = ["browser", "pytestmark"]


def test_on_a_phone_the_page_gives_the_answer_and_draws_every_plot(browser, tmp_path):
    with opened(browser, tmp_path, swept(tmp_path, runs=240), 380, page_of) as page:
        assert "hotter" in page.locator("h1").inner_text()
        marks = page.locator(".plot").evaluate_all(MARKS_IN_EACH_PLOT)
        assert len(marks) == 4 and all(marks)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
