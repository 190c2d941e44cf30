"""The comparison's page, in Chromium."""

import pytest

from tests.simulated import SCHEDULE, Simulated, annealer
from tests.tuner.comparing.lineups import compared, of_solvers
from tests.tuner.reporting import test_browser
from tests.tuner.reporting.studies import MARKUP
from tests.tuner.reporting.test_browser import MARKS_IN_EACH_PLOT, browser, opened  # noqa: F401
from tuner.reporting.compare.page import comparison_page

pytestmark = test_browser.pytestmark


@pytest.fixture(scope="module")
def result():
    def slower(factor):
        return lambda params, instance, rng: factor * annealer(params, instance, rng)

    def traced(solver, task):
        outcome = run(solver, task)
        if outcome.ok and task.traced:
            steps = range(1, 21)
            move = {"tries": [100] * 20, "accepted": [40 // n for n in steps], "gain": [5] * 20}
            outcome.trace = {
                "progress": [n / 20 for n in steps],
                "cost": [outcome.score * (1 + 1 / n) for n in steps],
                "moves": {"flip": move, "swap": move},
            }
        return outcome

    formulas = {MARKUP: annealer, "near": slower(1.02), "far": slower(9), "broken": lambda *_: None}
    run = Simulated.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Simulated, "run", traced)
        return compared(of_solvers(formulas, SCHEDULE), runs=180)


def test_on_a_phone_the_page_answers_draws_and_sorts(browser, tmp_path, result):  # noqa: F811
    with opened(browser, tmp_path, result, 380, comparison_page) as page:
        assert result.leader in page.locator("h1").inner_text()
        assert "broken: Does not work" in page.locator("header").inner_text()
        sections = page.locator("section").evaluate_all("all => all.map(one => one.id)")
        assert sections == ["ranking", "parameters", "cooling", "moves", "failures"]
        marks = page.locator(".plot").evaluate_all(MARKS_IN_EACH_PLOT)
        assert marks[0] == 3 and all(marks)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.locator("#mine").count() == 0

        names = page.locator("#ranking td:nth-child(2)")
        assert names.all_inner_texts() == list(result.comparison["strategy"])
        page.locator("#ranking").get_by_role("button", name="Gain").click()
        assert names.first.inner_text() == "far"
