from tests.tuner.jobs.sweep.solver import swept
from tests.tuner.reporting.browsing import MARKS_IN_EACH_PLOT, opened


def test_on_a_phone_the_page_gives_the_answer_and_draws_every_plot(browser, tmp_path):
    with opened(browser, tmp_path, swept(runs=240), 380) as page:
        assert "hotter" in page.locator("h1").inner_text()
        marks = page.locator(".plot").evaluate_all(MARKS_IN_EACH_PLOT)
        assert len(marks) == 4 and all(marks)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
