import numpy as np
import pytest

from rollcast.forecasting.pretraining import simulator
from rollcast.forecasting.pretraining.examples import MIX, simulated_examples


def simulated(frequency, seed=0):
    rng = np.random.default_rng(seed)
    return simulator.simulate(rng, simulator.random_timeline(rng, frequency), series=300, future=9)


@pytest.mark.parametrize("frequency", MIX)
def test_histories_are_seeded_and_have_zeros_gaps_counts_and_negatives(frequency):
    values = simulated(frequency).values
    np.testing.assert_array_equal(simulated(frequency).values, values)
    assert not np.isinf(values).any()
    whole = (np.nan_to_num(values) % 1 == 0).all(axis=1)
    for kind in ((values == 0).any(axis=1), np.isnan(values).any(axis=1), whole, values < 0):
        assert 0 < kind.mean() < 0.9


@pytest.mark.parametrize("family", simulator.FAMILIES, ids=lambda family: family.__name__)
def test_every_family_changes_some_history(family, monkeypatch):
    changes = []

    def watched(draft):
        before = getattr(draft, "values", draft.logs).copy()
        family(draft)
        changes.append(not np.array_equal(getattr(draft, "values", draft.logs), before, True))

    families = [watched if each is family else each for each in simulator.FAMILIES]
    monkeypatch.setattr(simulator, "FAMILIES", families)
    for frequency in ("monthly", "daily", "hourly"):
        simulated(frequency)
    assert any(changes)


@pytest.mark.parametrize("seed", range(2))
def test_examples_hold_nothing_that_would_spoil_a_gradient(seed):
    examples = simulated_examples(np.random.default_rng(seed), 16)
    assert all(np.isfinite(array).all() for array in examples)
    assert examples.known.mean() > 0.9
