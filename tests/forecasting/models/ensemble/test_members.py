import numpy as np
import pytest

from benchmarks.ensemble_speed import stock_member
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.interpolation import linear
from rollcast.forecasting.models.ensemble import members
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.members import examples, train_members

pytestmark = [pytest.mark.slow, pytest.mark.ci]

WAVE = 0.4 * np.sin(2 * np.pi * np.arange(72) / 12)[None]
WINDOWS = (2, 11)
SMALL = {"members": 12, "widths": (2, 7), "updates": (5, 25)}


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_a_member_of_the_stack_equals_the_same_network_trained_alone_by_keras(cell):
    design, curve = Design(cell=cell, **SMALL), linear(WAVE, points=1)
    drawn = [design.draw(number, windows=WINDOWS, seed=0) for number in range(design.members)]
    # The member to check is padded in every way.
    number = next(
        number
        for number, member in enumerate(drawn)
        if member.window < 8
        and member.width < max(other.width for other in drawn)
        and member.updates < max(other.updates for other in drawn)
    )
    stack = train_members(design, curve, windows=WINDOWS, density=2)

    alone = stock_member(design, number, curve, windows=WINDOWS, density=2, shape=(3, 8), ahead=6)

    np.testing.assert_allclose(stack.continue_curves(curve, 6)[number, 0], alone, atol=1e-4)


def test_chunking_changes_no_member(monkeypatch):
    design = Design(**SMALL | {"members": 11, "widths": (1, 4)})
    whole = train_members(design, WAVE, windows=WINDOWS)
    monkeypatch.setattr(members, "CHUNK_MEMBERS", 5)
    split = train_members(design, WAVE, windows=WINDOWS)
    assert (len(whole.chunks), len(split.chunks)) == (1, 4)
    expected = whole.continue_curves(WAVE, 6)
    np.testing.assert_allclose(split.continue_curves(WAVE, 6), expected, atol=1e-5)


def test_members_learn_to_continue_a_wave():
    stack = train_members(Design(members=5, widths=(4, 4)), WAVE[:, :60], windows=(6, 11))
    paths = stack.continue_curves(WAVE[:, :60], 12)[:, 0]
    assert np.abs(paths.mean(axis=0) - WAVE[0, 60:]).max() < 0.05


def test_examples_hold_only_whole_windows_and_their_number_is_bounded(monkeypatch):
    curves = np.array([[np.nan, np.nan, 1, 2, 3, 4], [5, 6, 7, 8, 9, 10]])
    inputs, targets, weights = examples(curves, window=3, shape=(2, 2), seed=0)
    assert inputs[0].tolist() == [[0, 1], [2, 3]]
    assert (targets.tolist(), weights.tolist()) == ([4, 8, 9, 10, 0], [1, 1, 1, 1, 0])
    monkeypatch.setattr(members, "MAX_EXAMPLE_VALUES", 6)
    assert examples(curves, window=3, shape=(2, 2), seed=0)[2].sum() == 2


def test_an_ensemble_too_large_for_memory_is_refused():
    with pytest.raises(Refusal, match="fewer members"):
        train_members(Design(members=5000, widths=(128, 128)), WAVE, windows=WINDOWS)
