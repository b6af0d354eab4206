import numpy as np

from rollcast.forecasting.models.ensemble.filters import FILTERS, MemberForecasts, complexity_gaps


def forecasts_with(hurst, svd=0):
    gaps = np.zeros((5, len(hurst)))
    gaps[0], gaps[3] = hurst, svd
    return MemberForecasts(np.arange(len(hurst) * 1.0)[:, None].repeat(2, axis=1), gaps)


def test_a_filter_keeps_the_nearest_one_percent():
    forecasts = forecasts_with(np.arange(500)[::-1])
    kept = forecasts.kept("hurst")
    assert kept.tolist() == [499, 498, 497, 496, 495]
    np.testing.assert_allclose(
        [forecasts.mean(kept), forecasts.spread(kept) ** 2], [[497] * 2, [2] * 2]
    )


def test_a_pair_keeps_the_member_that_is_near_in_both_whatever_their_scales():
    forecasts = forecasts_with([1, 2, 3, 4], svd=[4000, 2000, 3000, 1000])
    assert [forecasts.kept(name).item() for name in ("hurst", "svd", "hurst+svd")] == [0, 3, 1]


def test_members_that_diverged_or_cannot_be_measured_are_passed_over():
    forecasts = forecasts_with([0, np.nan, 5, 9])
    forecasts.paths[0] = np.nan
    assert forecasts.diverged == 1
    assert forecasts.kept("none").tolist() == [1, 2, 3]
    assert forecasts.kept("hurst").tolist() == [2]


def test_a_filter_with_nothing_to_go_by_keeps_everyone():
    assert forecasts_with([np.nan] * 3).kept("hurst").tolist() == [0, 1, 2]


def test_every_filter_prefers_a_continuation_of_the_history_to_noise_and_to_decay():
    time = np.arange(400)
    wave = 0.5 + 0.3 * np.sin(0.37 * time) + 0.2 * np.sin(0.11 * time)
    noise = np.random.default_rng(0).random(200) ** 4
    paths = np.array([noise, 0.95 ** time[:200], wave[200:]])
    forecasts = MemberForecasts(paths, complexity_gaps(wave[:200], paths))
    assert {forecasts.kept(name).item() for name in FILTERS[1:]} == {2}
