import pytest

from tests.tuner.reporting import studies
from tests.tuner.reporting.browsing import MARKS_IN_EACH_PLOT, opened

playwright = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    with opened(browser, tmp_path_factory.mktemp("page"), studies.full(), 1100) as page:
        yield page


@pytest.mark.parametrize(
    "study",
    [studies.full, studies.wide, lambda: studies.stopped(3)],
    ids=["full", "wide", "stopped"],
)
def test_on_a_phone_every_plot_is_drawn_and_nothing_scrolls_sideways(browser, tmp_path, study):
    with opened(browser, tmp_path, study(), 380) as page:
        marks = page.locator(".plot").evaluate_all(MARKS_IN_EACH_PLOT)
        assert marks and all(marks)
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_tables_sort_numbers_by_value_and_words_by_letter(page):
    table = page.locator("#instances table")

    def sorted_by(heading, column):
        table.get_by_role("button", name=heading).click()
        return table.locator(f"td:nth-child({column})").all_inner_texts()

    gains = [float(text.removesuffix("%")) for text in sorted_by("Gain", 2)]
    assert len(set(gains)) > 3 and gains == sorted(gains)
    assert [float(text.removesuffix("%")) for text in sorted_by("Gain", 2)] == gains[::-1]
    names = sorted_by("Instance", 1)
    assert names == sorted(names)


def test_the_users_text_stays_text(page):
    assert page.locator("#mine").count() == 0
    assert page.title().startswith(studies.MARKUP)
    for place in (".study", "#moves td", "#instances td", "summary", "#solution .xtitle"):
        assert any(studies.MARKUP in text for text in page.locator(place).all_text_contents())
    for place in ("#moves .legendtext", "#instances .ytick", "#solution .legendtext"):
        assert any(text.endswith("R&amp;D</b>") for text in page.locator(place).all_text_contents())


def test_the_parameters_can_be_copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("header .copy").click()
    playwright.expect(page.locator("header .copy")).to_have_text("Copied")
    lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines == [f"{name}={value}" for name, value in studies.full().params.items()]
