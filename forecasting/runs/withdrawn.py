"""Would a run bring back a forecast that was rolled back?"""

from collections.abc import Mapping
from typing import Any

from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import Manifest
from rollcast.forecasting.runs.champion import models_of
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.request import Request

_ESSENCE = {"data", "models"}


def brought_back(
    request: Request, inputs: Inputs, models: Mapping[str, Model], last: Publication | None
) -> Publication | None:
    """The withdrawn publication that these models would repeat.

    It was rolled back for what it had changed. If that was the data or the models, no other setting
    makes it a new forecast. If it was a setting or a planners' file, that must differ, and another
    horizon is not enough.
    """
    if request.force:
        return None
    planned = _makings(inputs.choices, inputs.fingerprint, models, inputs.overrides_digest)
    standing = _made_from(last.manifest, inputs) if last else {}
    for publication in reversed(request.store.publications()):
        if publication.standing != "withdrawn":
            continue
        made = _made_from(manifest := publication.manifest, inputs)
        changed = {name for name, value in made.items() if standing.get(name, value) != value}
        blamed = set() if changed & _ESSENCE else changed - {"horizon"} or changed
        repeated = all(planned.get(name) == made[name] for name in _ESSENCE | blamed)
        # Only the release or the training may set it apart from the one that stands.
        exact = (manifest.digest, made["overrides"]) == (inputs.digest, inputs.overrides_digest)
        if repeated and (changed or exact or last is None):
            return publication
    return None


def _made_from(manifest: Manifest, inputs: Inputs) -> dict[str, Any]:
    models = models_of(manifest.training.recipe, inputs.models)
    return _makings(manifest.settings, manifest.data_fingerprint, models, manifest.overrides_digest)


def _makings(
    choices: dict[str, Any], data: str, models: Mapping[str, Model], overrides: str | None
) -> dict[str, Any]:
    planned = {"overrides": overrides, "events": choices.get("events")}
    return choices | planned | {"data": data, "models": (models, choices.get("code"))}
