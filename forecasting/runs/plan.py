"""Before any training: is there anything new to publish, and is it safe to?"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import pandas as pd

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import cutoff_order
from rollcast.forecasting.publishing.snapshots import load_snapshot
from rollcast.forecasting.runs.champion import Contest
from rollcast.forecasting.runs.guards import compare
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Held, Stale

Destination = Literal["published", "replayed", "trial", "evaluated"]


@dataclass(frozen=True)
class RunPlan:
    """What a run will do. It trains, unless one of the publications below is set.

    Attributes:
        repeats: The publication that already holds what this run would publish.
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
    same = [
        p
        for p in _same_inputs(request, inputs, last)
        if p.manifest.training.digest == inputs.digest
    ]
    if repeats := _repeated(same, inputs):
        if request.due is not None and repeats.standing == "withdrawn":
            raise Stale(
                f"The data is still that of publication {repeats.version}, which was rolled back. "
                "Nothing was published."
            )
        return RunPlan(destination, contest, repeats=repeats)
    if last is not None and last in same and last.model.exists():
        return RunPlan(destination, contest, reuses=last)
    return RunPlan(destination, contest, findings=_check_data(request, inputs, last))


def plan_forecast(request: Request, inputs: Inputs) -> RunPlan:
    """The champion on the latest data. Raises Stale or Held."""
    champion = check_champion(request, inputs)
    destination, last = _predecessor(request, inputs)
    _check_arrival(request, inputs, champion.manifest.cutoff)
    repeats = _repeated(_same_inputs(request, inputs, last), inputs)
    findings = () if repeats else _check_data(request, inputs, last)
    return RunPlan(destination, Contest({}), repeats, champion, findings)


def check_champion(request: Request, inputs: Inputs) -> Publication:
    """The current publication, if its model can forecast this data."""
    champion = request.store.current()
    if champion is None:
        raise Refusal(f"{request.store.name} has no champion yet. Train one with `rollcast run`.")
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
    current, order = request.store.current(), cutoff_order(inputs.cutoff)
    if current is None or request.settings.as_of is None or order >= current.order:
        return "published", current
    earlier = [p for p in request.store.standing() if p.order <= order]
    return "replayed", earlier[-1] if earlier else None


def _same_inputs(request: Request, inputs: Inputs, last: Publication | None) -> list[Publication]:
    """Withdrawn ones count, or the next scheduled run would undo a rollback."""
    if request.force:
        return []
    replaying = _predecessor(request, inputs)[0] == "replayed"
    counted = ("withdrawn", "replayed") if replaying else ("withdrawn",)
    others = [p for p in request.store.publications() if p.standing in counted]
    return [p for p in (*others, last) if p is not None and p.manifest.digest == inputs.digest]


def _repeated(same: list[Publication], inputs: Inputs) -> Publication | None:
    """The publication that a run would only repeat. Other overrides do not undo a rollback."""
    matches = (p for p in reversed(same) if p.manifest.overrides_digest == inputs.overrides_digest)
    all_withdrawn = same and all(p.standing == "withdrawn" for p in same)
    return next(matches, same[-1] if all_withdrawn else None)


def _check_arrival(request: Request, inputs: Inputs, seen: str) -> None:
    if request.due is None or request.force or request.settings.as_of or inputs.cutoff != seen:
        return
    first = next(p for p in request.store.publications() if p.manifest.cutoff == seen)
    now = datetime.now(ZoneInfo(request.settings.timezone)).replace(tzinfo=None)
    # Somebody may have published it by hand since it fell due.
    if first.manifest.created < request.due and _next_period_is_over(inputs.panel, now):
        raise Stale(f"No new data has arrived: it still ends at {seen}. Nothing was published.")


def _next_period_is_over(panel: Panel, now: datetime) -> bool:
    if panel.timeline.first is None:
        return True
    running = panel.timeline.columns(pd.DatetimeIndex([now]).as_unit("s").to_numpy())[0]
    return bool(running > panel.length)


def _check_data(request: Request, inputs: Inputs, last: Publication | None) -> tuple[Finding, ...]:
    if last is None or last.manifest.snapshot == inputs.snapshot:
        return ()
    if not (snapshot := request.store.snapshots / last.manifest.snapshot).exists():
        message = f"The data was not compared with publication {last.version}'s, which is gone."
        return (Finding("not_compared", 1, message),)
    comparison = compare(load_snapshot(snapshot), inputs.ingested.panel)
    if comparison.faults and not request.force:
        raise Held(
            f"The data looks broken next to publication {last.version}'s, so nothing was "
            f"published. {' '.join(comparison.faults)} "
            "Correct the data, or use --force if it is right."
        )
    forced = (Finding("forced", 1, f"Published by force. {fault}") for fault in comparison.faults)
    return (*forced, *comparison.changes)
