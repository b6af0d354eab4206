"""One run's orders, and the inputs that it has read and accepted."""

import os
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rollcast.forecasting.errors import Failure, Refusal, not_installed
from rollcast.forecasting.ingest.files import check_out, stamps_of
from rollcast.forecasting.models.catalog import build, rebuild
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.inputs import Inputs, read_inputs
from rollcast.forecasting.runs.notify import webhook_url
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.file import read_project
from rollcast.forecasting.settings.modelling import ModelChoice
from rollcast.forecasting.tables.formats import check_outside_publications


@dataclass(frozen=True, eq=False)
class Request:
    """What to do, beyond the settings.

    Attributes:
        against: Outside forecasts to score in a backtest.
        trial: The settings that differ from the project's file. A trial moves nothing.
        due: When the schedule first wanted this publication. None for a run started by hand.
        inputs: The data, if it was read before the flow began.
        read_after: The publication that was current at that moment.
    """

    settings: Settings
    force: bool = False
    against: Path | None = None
    trial: tuple[str, ...] = ()
    due: datetime | None = None
    inputs: Inputs | None = None
    read_after: int | None = None

    @classmethod
    def prepare(
        cls, settings: Settings, *, force: bool = False, against: Path | None = None
    ) -> "Request":
        """Read the data now, so that a refusal comes before any server has started."""
        request = cls(settings, force, against)
        try:
            current = request.store.ledger().current
            return replace(request, inputs=request.read(), read_after=current)
        except Failure:
            # A database that restarts, or a file that grows: the flow reads again, with retries.
            return request

    @classmethod
    def from_form(
        cls, project: Path, form: dict[str, Any], *, force: bool = False, publish: bool = False
    ) -> "Request":
        """The project's file, with the form's values on top. An empty field changes nothing."""
        settings = read_project(project)
        as_filed = form_values(settings) | {"as_of": settings.as_of}
        changes = {name: value for name, value in form.items() if value and value != as_filed[name]}
        if set(changes.get("models", ())) == set(listed := _labelled(settings)):
            del changes["models"]
        if "models" in changes:
            # A form holds names only, and no code: models that the file lists keep their options.
            for name in set(changes["models"]) - set(listed):
                rebuild(name)
            changes["models"] = [listed.get(name, name) for name in changes["models"]]
        changed = parse_settings(settings.model_dump(exclude_unset=True) | changes)
        return cls(changed, force, trial=() if publish else tuple(changes))

    @property
    def store(self) -> Store:
        return Store.of(self.settings)

    def read(self) -> Inputs:
        """Everything that can be refused is refused here, the cheap checks first.

        What was read before the lock is read again if a file has changed since, or if another
        run has published, perhaps from newer rows of the database.
        """
        if self.inputs is not None and (self.inputs.stamps, self.read_after) == (
            stamps_of(self.settings),
            self.store.ledger().current,
        ):
            return self.inputs
        self._check_destinations()
        self.store.ledger()
        webhook_url(self.settings)
        if self.settings.dask and find_spec("prefect_dask") is None:
            raise not_installed("The setting 'dask'", "prefect-dask")
        return read_inputs(self.settings, self.against)

    def _check_destinations(self) -> None:
        settings = self.settings
        check_outside_publications(self.store.folder)
        nearest = next(folder for folder in self.store.folder.parents if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise Refusal(f"{nearest} is not a folder that can be written to. Change --workspace.")
        if settings.publish_env is not None and not os.environ.get(settings.publish_env):
            raise Refusal(
                f"The environment variable {settings.publish_env}, which publish_env names, is "
                "not set. Set it to the database's SQLAlchemy URL."
            )
        if settings.out is not None:
            check_out(settings.out, settings, *filter(None, [self.against]))


def form_values(settings: Settings) -> dict[str, Any]:
    """The project's values, as the Prefect form shows them."""
    return {"horizon": settings.horizon, "models": list(_labelled(settings))}


def _labelled(settings: Settings) -> dict[str, ModelChoice]:
    """What the file says, or could say, for each of its models."""
    choices = settings.models or []
    return {
        label: next((choice for choice in choices if build(choice) == model), model.recipe())
        for label, model in lineup(settings.models).items()
    }
