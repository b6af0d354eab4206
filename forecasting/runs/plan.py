"""Before any training: is there anything new to publish, and is it safe to?"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import pandas as pd

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.layout import FORECAST_CSV
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import cutoff_order
from rollcast.forecasting.runs.champion import Contest, Verdict, models_of
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.last_time import compare_with
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Held, Stale
from rollcast.forecasting.runs.withdrawn import brought_back

Destination = Literal["published", "replayed", "trial", "evaluated"]


@dataclass(frozen=True)
class RunPlan:
    """What a run will do. It trains, unless one of the publications below is set.

    Attributes:
        repeats: The publication that already holds what this run would publish, or that
            held it until it was rolled back.
        reuses: The publication whose model this run forecasts with.
    """

    destination: Destination
    contest: Contest
    repeats: Publication | None = None
    reuses: Publication | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def publishes(self) -> bool:
        return self.destination in ("published", "replayed")


def plan_retraining(request: Request, inputs: Inputs) -> RunPlan:
    """Raises Stale or Held."""
    if request.trial:
        return RunPlan("trial", Contest(inputs.models))
    destination, last = _predecessor(request, inputs)
    recipe = last.manifest.training.recipe if last else None
    contest = Contest.between(
        inputs.models, recipe, tolerance=request.settings.tolerance, force=request.force
    )
    if last is not None:
        _check_arrival(request, inputs, last.manifest.training.cutoff)
    same = _same_inputs(request, inputs, last)
    trained = [p for p in same if p.manifest.training.digest == inputs.digest]
    if repeats := _repeated(request, inputs, trained, inputs.models, last):
        return RunPlan(destination, contest, repeats=_unless_due(request, repeats))
    if last is not None and last in trained and last.model.exists():
        return RunPlan(destination, contest, reuses=last)
    return RunPlan(destination, contest, findings=_check_data(request, inputs, last))


def undone_by(request: Request, inputs: Inputs, verdict: Verdict) -> Publication | None:
    """A challenger that loses leaves the champion's forecast, which may have been rolled back."""
    if verdict.decision is None or verdict.decision.promoted:
        return None
    last = _predecessor(request, inputs)[1]
    withdrawn = brought_back(request, inputs, models_of(verdict.recipe, inputs.models), last)
    return withdrawn and _unless_due(request, withdrawn)


def plan_forecast(request: Request, inputs: Inputs) -> RunPlan:
    """The champion on the latest data. Raises Stale or Held."""
    champion = check_champion(request, inputs)
    destination, last = _predecessor(request, inputs)
    _check_arrival(request, inputs, champion.manifest.cutoff)
    models = models_of(champion.manifest.training.recipe, inputs.models)
    repeats = _repeated(request, inputs, _same_inputs(request, inputs, last), models, last)
    findings = () if repeats else _check_data(request, inputs, last)
    return RunPlan(destination, Contest({}), repeats, champion, findings)


def check_champion(request: Request, inputs: Inputs) -> Publication:
    """The current publication, if its model can forecast this data."""
    champion = request.store.current()
    if champion is None:
        raise Refusal(f"{request.store.name} has no champion yet. Train one with `rollcast run`.")
    if not (champion.is_intact() and champion.model.exists()):
        raise Refusal(
            f"Publication {champion.version} or its model is damaged. Retrain with `rollcast run`."
        )
    was, now = champion.manifest.frequency, inputs.panel.timeline.frequency
    if was != now:
        raise Refusal(f"The champion is {was} and the data is {now}. Retrain with `rollcast run`.")
    seen = champion.manifest.training.cutoff
    if request.settings.as_of and cutoff_order(inputs.cutoff) < cutoff_order(seen):
        raise Refusal(
            f"The champion has seen the data up to {seen}, so it cannot replay {inputs.cutoff}. "
            "Use `rollcast run --as-of`."
        )
    return champion


def _predecessor(request: Request, inputs: Inputs) -> tuple[Destination, Publication | None]:
    """The current publication, or for a replay the one that stood at its date."""
    published = [p for p in request.store.publications() if p.standing == "published"]
    # Not the ledger's own, if someone has deleted that.
    current, order = published[-1] if published else None, cutoff_order(inputs.cutoff)
    if current is None or request.settings.as_of is None or order >= current.order:
        return "published", current
    earlier = [p for p in request.store.standing() if p.order <= order]
    return "replayed", earlier[-1] if earlier else None


def _same_inputs(request: Request, inputs: Inputs, last: Publication | None) -> list[Publication]:
    """Those that stand, and that were made from this data with these settings."""
    if request.force:
        return []
    if _predecessor(request, inputs)[0] == "replayed":
        candidates = [*(p for p in request.store.publications() if p.standing == "replayed"), last]
    else:
        candidates = [request.store.current()]
    same = (p for p in candidates if p is not None and p.manifest.digest == inputs.digest)
    return [publication for publication in same if publication.is_intact(FORECAST_CSV)]


def _repeated(
    request: Request,
    inputs: Inputs,
    same: list[Publication],
    models: Mapping[str, Model],
    last: Publication | None,
) -> Publication | None:
    matches = (p for p in reversed(same) if p.manifest.overrides_digest == inputs.overrides_digest)
    return next(matches, None) or brought_back(request, inputs, models, last)


def _unless_due(request: Request, repeats: Publication) -> Publication:
    if request.due is not None and repeats.standing == "withdrawn":
        raise Stale(
            f"The data is still that of publication {repeats.version}, which was rolled back. "
            "Nothing was published."
        )
    return repeats


def _check_arrival(request: Request, inputs: Inputs, seen: str) -> None:
    if request.due is None or request.force or request.settings.as_of or inputs.cutoff != seen:
        return
    made = (p.manifest.created for p in request.store.publications() if p.manifest.cutoff == seen)
    now = datetime.now(ZoneInfo(request.settings.timezone)).replace(tzinfo=None)
    # Somebody may have published it by hand since it fell due.
    if min(made, default=request.due) < request.due and _next_period_is_over(inputs.panel, now):
        raise Stale(f"No new data has arrived: it still ends at {seen}. Nothing was published.")


def _next_period_is_over(panel: Panel, now: datetime) -> bool:
    if panel.timeline.first is None:
        return True
    running = panel.timeline.columns(pd.DatetimeIndex([now]).as_unit("s").to_numpy())[0]
    return bool(running > panel.length)


def _check_data(request: Request, inputs: Inputs, last: Publication | None) -> tuple[Finding, ...]:
    if last is None or last.manifest.snapshot == inputs.snapshot:
        return ()
    comparison = compare_with(last, inputs, request.store)
    if comparison.faults and not request.force:
        raise Held(
            f"The data looks broken next to publication {last.version}'s, so nothing was "
            f"published. {' '.join(comparison.faults)} "
            "Correct the data, or use --force if it is right."
        )
    forced = (Finding("forced", 1, f"Published by force. {fault}") for fault in comparison.faults)
    return (*forced, *comparison.changes)
