"""`sampler="cmaes"` runs CMA-ES, whatever the parameters are."""

import cmaes
import pytest

from tests.simulated import ONE_PARAMETER, Simulated, simulate

CHOICE = {"kind": {"default": "a", "choices": ["a", "b", "c"]}}
BEST = {"x": 0.7, "kind": "c"}


def formula(params, instance, rng):
    best = BEST | params
    return 100 * (1 + (best["x"] - 0.7) ** 2 + 0.2 * (best["kind"] != "c") + 0.001 * rng.normal())


@pytest.mark.parametrize(
    "params", [ONE_PARAMETER, CHOICE, ONE_PARAMETER | CHOICE], ids=["number", "choice", "both"]
)
def test_cmaes_proposes_every_value_and_learns(params, monkeypatch):
    asked, generations = [], []
    ask = cmaes.CMA.ask

    def watched_ask(self):
        asked.append(self.dim)
        generations.append(self.generation)
        return ask(self)

    monkeypatch.setattr(cmaes.CMA, "ask", watched_ask)
    result = simulate(Simulated(formula), params, sampler="cmaes", runs=200)
    proposals = (result.trials["phase"] == "search").sum()
    assert len(asked) >= proposals > 10
    assert set(asked) == {len(params)}
    assert max(generations) >= 2
    assert result.verdict == "improved"
    assert result.params == pytest.approx({name: BEST[name] for name in params}, abs=0.1)
