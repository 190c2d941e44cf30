import json
import math
import re

import pytest

import tuner
from tests.simulated import Simulated, simulate


def size_of(instance):
    return round(10 * 100 ** (instance % 20 / 19))


def hotter_when_larger(params, instance, rng):
    miss = math.log(params["T0"] / size_of(instance))
    return 100 * (1 + 0.3 * math.tanh(miss / 3) ** 2) * math.exp(0.002 * rng.normal())


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return simulate(
        Simulated(hotter_when_larger),
        {"T0": 20.0},
        features=lambda instance: {"N": size_of(instance)},
        runs=400,
        out=tmp_path_factory.mktemp("study"),
    )


def test_the_page_offers_and_plots_the_formula(result):
    page, text = result.page(), result.formulas.text("T0")
    assert f"<pre>T0 = {text}\n" in page
    figure = re.search(rf"(?s)<figcaption>T0 = {re.escape(text)}<.*?json\">(.*?)</script>", page)
    curve, constant, instances = json.loads(figure[1])["data"]
    assert set(constant["y"]) == {result.params["T0"]}
    for series in (curve, instances):
        wanted = [result.formulas.apply({}, {"N": N})["T0"] for N in series["x"]]
        assert series["y"] == pytest.approx(wanted, rel=1e-5)


def test_the_exported_module_has_the_formula(result):
    code = {}
    exec(tuner.export(result.folder, "python"), code)
    assert code["params"](N=500) == pytest.approx(result.formulas.apply({}, {"N": 500}))


def test_a_study_of_constants_has_no_such_section():
    assert 'id="formulas"' not in simulate(runs=40).page()
