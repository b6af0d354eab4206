"""Before any training: is there anything new to publish, and is it safe to?"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import pandas as pd

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.records import cutoff_order
from rollcast.forecasting.publishing.snapshots import load_snapshot
from rollcast.forecasting.publishing.store import Publication
from rollcast.forecasting.runs.champion import Contest
from rollcast.forecasting.runs.guards import compare
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.status import Held, Stale

Destination = Literal["published", "replayed", "trial", "evaluated"]


@dataclass(frozen=True)
class Plan:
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


def plan_retraining(job: Job, inputs: Inputs) -> Plan:
    """Raises Stale or Held."""
    if job.trial:
        return Plan("trial", Contest(inputs.models))
    destination, last = _predecessor(job, inputs)
    recipe = last.manifest.training.recipe if last else None
    contest = Contest.between(
        inputs.models, recipe, tolerance=job.settings.tolerance, force=job.force
    )
    if last is not None:
        _check_arrival(job, inputs, last.manifest.training.cutoff)
    same = [
        p for p in _same_inputs(job, inputs, last) if p.manifest.training.digest == inputs.digest
    ]
    if repeats := _repeated(same, inputs):
        if job.due is not None and repeats.standing == "withdrawn":
            raise Stale(
                f"The data is still that of publication {repeats.version}, which was rolled back. "
                "Nothing was published."
            )
        return Plan(destination, contest, repeats=repeats)
    if last is not None and last in same and last.model.exists():
        return Plan(destination, contest, reuses=last)
    return Plan(destination, contest, findings=_check_data(job, inputs, last))


def plan_forecast(job: Job, inputs: Inputs) -> Plan:
    """The champion on the latest data. Raises Stale or Held."""
    champion = check_champion(job, inputs)
    destination, last = _predecessor(job, inputs)
    _check_arrival(job, inputs, champion.manifest.cutoff)
    repeats = _repeated(_same_inputs(job, inputs, last), inputs)
    findings = () if repeats else _check_data(job, inputs, last)
    return Plan(destination, Contest({}), repeats, champion, findings)


def check_champion(job: Job, inputs: Inputs) -> Publication:
    """The current publication, if its model can forecast this data."""
    champion = job.store.current()
    if champion is None:
        raise Refusal(f"{job.store.name} has no champion yet. Train one with `rollcast run`.")
    was, now = champion.manifest.frequency, inputs.panel.timeline.frequency
    if was != now:
        raise Refusal(f"The champion is {was} and the data is {now}. Retrain with `rollcast run`.")
    seen = champion.manifest.training.cutoff
    if job.settings.as_of and cutoff_order(inputs.cutoff) < cutoff_order(seen):
        raise Refusal(
            f"The champion has seen the data up to {seen}, so it cannot replay {inputs.cutoff}. "
            "Use `rollcast run --as-of`."
        )
    return champion


def _predecessor(job: Job, inputs: Inputs) -> tuple[Destination, Publication | None]:
    """The current publication, or for a replay the one that stood at its date."""
    current, order = job.store.current(), cutoff_order(inputs.cutoff)
    if current is None or job.settings.as_of is None or order >= current.order:
        return "published", current
    earlier = [p for p in job.store.standing() if p.order <= order]
    return "replayed", earlier[-1] if earlier else None


def _same_inputs(job: Job, inputs: Inputs, last: Publication | None) -> list[Publication]:
    """Withdrawn ones count, or the next scheduled run would undo a rollback."""
    if job.force:
        return []
    replaying = _predecessor(job, inputs)[0] == "replayed"
    counted = ("withdrawn", "replayed") if replaying else ("withdrawn",)
    others = [p for p in job.store.publications() if p.standing in counted]
    return [p for p in (*others, last) if p is not None and p.manifest.digest == inputs.digest]


def _repeated(same: list[Publication], inputs: Inputs) -> Publication | None:
    """The publication that a run would only repeat. Other overrides do not undo a rollback."""
    matches = (p for p in reversed(same) if p.manifest.overrides_digest == inputs.overrides_digest)
    all_withdrawn = same and all(p.standing == "withdrawn" for p in same)
    return next(matches, same[-1] if all_withdrawn else None)


def _check_arrival(job: Job, inputs: Inputs, seen: str) -> None:
    if job.due is None or job.force or job.settings.as_of or inputs.cutoff != seen:
        return
    first = next(p for p in job.store.publications() if p.manifest.cutoff == seen)
    now = datetime.now(ZoneInfo(job.settings.timezone)).replace(tzinfo=None)
    # Somebody may have published it by hand since it fell due.
    if first.manifest.created < job.due and _next_period_is_over(inputs.panel, now):
        raise Stale(f"No new data has arrived: it still ends at {seen}. Nothing was published.")


def _next_period_is_over(panel: Panel, now: datetime) -> bool:
    if panel.timeline.first is None:
        return True
    running = panel.timeline.columns(pd.DatetimeIndex([now]).as_unit("s").to_numpy())[0]
    return bool(running > panel.length)


def _check_data(job: Job, inputs: Inputs, last: Publication | None) -> tuple[Finding, ...]:
    if last is None or last.manifest.snapshot == inputs.snapshot:
        return ()
    if not (snapshot := job.store.snapshots / last.manifest.snapshot).exists():
        message = f"The data was not compared with publication {last.version}'s, which is gone."
        return (Finding("not_compared", 1, message),)
    comparison = compare(load_snapshot(snapshot), inputs.ingested.panel)
    if comparison.faults and not job.force:
        raise Held(
            f"The data looks broken next to publication {last.version}'s, so nothing was "
            f"published. {' '.join(comparison.faults)} "
            "Correct the data, or use --force if it is right."
        )
    forced = (Finding("forced", 1, f"Published by force. {fault}") for fault in comparison.faults)
    return (*forced, *comparison.changes)
