"""One run's orders, and the inputs that it has read and accepted."""

import os
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rollcast.forecasting.errors import Failure, Refusal, not_installed
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.notify import webhook_url
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.file import read_project
from rollcast.forecasting.tables.formats import check_destination

if TYPE_CHECKING:
    from rollcast.forecasting.runs.inputs import Inputs


@dataclass(frozen=True, eq=False)
class Request:
    """What to do, beyond the settings.

    Attributes:
        against: Outside forecasts to score in a backtest.
        trial: The settings that differ from the project's file. A trial moves nothing.
        due: When the schedule first wanted this publication. None for a run started by hand.
        inputs: The data, if it was read before the flow began.
    """

    settings: Settings
    force: bool = False
    against: Path | None = None
    trial: tuple[str, ...] = ()
    due: datetime | None = None
    inputs: "Inputs | None" = None

    @classmethod
    def prepare(
        cls, settings: Settings, *, force: bool = False, against: Path | None = None
    ) -> "Request":
        """Read the data now, so that a refusal comes before any server has started."""
        request = cls(settings, force, against)
        try:
            return replace(request, inputs=request.read())
        except Failure:
            # A database that is restarting: the flow reads again, with retries.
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
            # A form holds names only: models that the file lists keep their options.
            changes["models"] = [listed.get(name, name) for name in changes["models"]]
        changed = parse_settings(settings.model_dump(exclude_unset=True) | changes)
        return cls(changed, force, trial=() if publish else tuple(changes))

    @property
    def store(self) -> Store:
        return Store.of(self.settings)

    def read(self) -> "Inputs":
        """Everything that can be refused is refused here, the cheap checks first."""
        from rollcast.forecasting.runs.inputs import read_inputs

        if self.inputs is not None:
            return self.inputs
        self._check_destinations()
        self.store.ledger()
        webhook_url(self.settings)
        if self.settings.dask and find_spec("prefect_dask") is None:
            raise not_installed("The setting 'dask'", "prefect-dask")
        return read_inputs(self.settings, self.against)

    def _check_destinations(self) -> None:
        settings = self.settings
        nearest = next(folder for folder in self.store.folder.parents if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise Refusal(f"{nearest} is not a folder that can be written to. Change --workspace.")
        if settings.publish_env is not None and not os.environ.get(settings.publish_env):
            raise Refusal(
                f"The environment variable {settings.publish_env}, which publish_env names, is "
                "not set. Set it to the database's SQLAlchemy URL."
            )
        if settings.out is None:
            return
        out = Path(settings.out).resolve()
        check_destination(out)
        for source in filter(None, (settings.data, settings.overrides)):
            read = Path(source).resolve()
            if read in (out, out.parent) or out.match(str(read)):
                raise Refusal(
                    f"--out {settings.out} is, or would become, an input. Name another file."
                )
        if out.is_relative_to(self.store.folder) and out.parent != self.store.folder:
            raise Refusal(f"--out {settings.out} lies among the publications. Name another file.")


def form_values(settings: Settings) -> dict[str, Any]:
    """The project's values, as the Prefect form shows them."""
    return {"horizon": settings.horizon, "models": list(_labelled(settings))}


def _labelled(settings: Settings) -> dict[str, dict[str, Any]]:
    from rollcast.forecasting.models.lineup import lineup
    from rollcast.forecasting.runs.champion import recipe_of

    return recipe_of(lineup(settings.models))
