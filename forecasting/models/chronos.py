"""Chronos-2, Amazon's pre-trained transformer, from the Hugging Face hub or a folder."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats, observed_mean
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings.credentials import in_one_line

LEVELS = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
CHUNK_SERIES = 1_024
_FILES = ("config.json", "model.safetensors")


class Chronos(Model):
    """It is not trained on the data. Its state is the revision of the weights that it used."""

    name = "chronos"
    # Left to find a promotion's lift in a few years of months, it gives only part of it.
    reads_drivers: ClassVar[bool] = True

    source: str = "amazon/chronos-2"
    """A name on the Hugging Face hub, or a folder with config.json and model.safetensors."""

    revision: str | None = None
    """A commit, tag or branch on the hub. By default, the latest when the model is trained."""

    context: int = Field(default=2_048, ge=16, le=8_192)
    """The latest periods to read."""

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return {"revision": _located(self.source, self.revision)[1]}

    def forecast(self, state: State, panel: Panel, horizon: int) -> Forecast:
        folder, revision = _located(self.source, state["revision"])
        if revision != state["revision"]:
            raise Failure(
                f"The weights in {self.source} have changed since this model was trained. "
                "Put the old ones back, or train again with --force."
            )
        pipeline = _pipeline(folder, revision)
        own = np.array(pipeline.quantiles)
        quantiles = np.full((len(panel), horizon, len(own)), np.nan)
        # The network is single precision, so it gets values of about one.
        recent = panel.values[:, -self.context :]
        centre = observed_mean(recent, axis=1)
        unit = observed_mean(np.abs(recent - centre[:, None]), axis=1)
        quantiles[unit == 0] = 0
        varying = np.flatnonzero(unit > 0)
        for rows in (varying[chunk] for chunk in chunks(len(varying), CHUNK_SERIES)):
            tasks = [
                _task((recent[row] - centre[row]) / unit[row], panel, row, horizon) for row in rows
            ]
            found = pipeline.predict(tasks, prediction_length=horizon)
            quantiles[rows] = np.sort([each[0].numpy().T for each in found], axis=-1)
        quantiles = quantiles * unit[:, None, None] + centre[:, None, None]
        quantiles = np.maximum(quantiles, panel.floor[:, None, None])
        # Each quantile stands for the outcomes that are nearer to it than to any other.
        shares = np.diff([0, *(own[1:] + own[:-1]) / 2, 1])
        return Forecast(quantiles @ shares, quantiles, tuple(own)).at_levels(LEVELS)


def _task(values: Floats, panel: Panel, row: int, horizon: int) -> dict[str, Any]:
    """One series from its first observation, as `Chronos2Pipeline.predict` takes it."""
    values = values[np.isnan(values).argmin() :]
    drivers = {name: d[row if len(d) > 1 else 0] for name, d in panel.drivers.items()}
    past, plan = slice(panel.length - len(values), panel.length), slice(panel.length, None)
    return {
        "target": values,
        "past_covariates": {name: driver[past] for name, driver in drivers.items()},
        "future_covariates": {name: driver[plan][:horizon] for name, driver in drivers.items()},
    }


def _located(source: str, revision: str | None) -> tuple[Path, str]:
    """The folder, and its revision: the commit on the hub, or else a digest of the files."""
    from huggingface_hub import hf_hub_download

    try:
        if not (folder := Path(source).expanduser()).is_dir():
            for name in _FILES:
                folder = Path(hf_hub_download(source, name, revision=revision)).parent
                revision = folder.name
            return folder, folder.name
        return folder, _digest(*((folder / f, (folder / f).stat().st_mtime_ns) for f in _FILES))
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Chronos-2 cannot be loaded from {source!r}. {in_one_line(error)}. Give as its "
            f"'source' a name on the Hugging Face hub, or a folder with {' and '.join(_FILES)}."
        ) from None


@cache
def _digest(*files: tuple[Path, int]) -> str:
    digest = hashlib.sha256()
    for file, _ in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


@cache
def _pipeline(folder: Path, revision: str) -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained(folder, device_map="cpu")
