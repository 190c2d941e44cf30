import json
import math
import re
from dataclasses import dataclass

import pytest

import tuner
from tests.simulated import Simulated, simulate
from tuner.core.parameters import Parameter
from tuner.reporting.tune.page import page_of


def size_of(instance):
    return round(10 * 100 ** (instance % 20 / 19))


def hotter_when_larger(params, instance, rng):
    miss = math.log(params["T0"] / size_of(instance))
    return 100 * (1 + 0.3 * math.tanh(miss / 3) ** 2) * math.exp(0.002 * rng.normal())


@dataclass
class Sized(Simulated):
    def features(self, instance):
        return {"N": size_of(int(instance.removeprefix("case")))}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    parameters = [Parameter("T0", 20.0, role="T0")]
    out = tmp_path_factory.mktemp("study")
    return simulate(Sized(hotter_when_larger), parameters, runs=400, out=out)


def test_the_page_offers_and_plots_the_formula(result):
    page, text = page_of(result), result.formulas.text("T0")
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
    assert 'id="formulas"' not in page_of(simulate(runs=40))
