"""Champion and challenger: a changed recipe must not do worse than the one it replaces."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.evaluation.backtest import Candidate, FailedModel
from rollcast.forecasting.evaluation.evaluate import BLEND, Evaluation, evaluate
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.models.catalog import rebuild
from rollcast.forecasting.models.own import bound
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.records import Recipe

RECURRENT = ("rnn", "lstm", "gru", "esn", "ensemble", "pretrained")


def _is_recurrent(model: Model) -> bool:
    return model.label.rpartition("+")[2] in RECURRENT


def recipe_of(models: Mapping[str, Model]) -> Recipe:
    return {label: model.recipe() for label, model in models.items()}


def models_of(recipe: Recipe, named: Mapping[str, Model]) -> dict[str, Model]:
    """Empty if this release cannot build them all, or one is own code that is not in `named`."""
    try:
        return {label: bound(rebuild(made), named.values()) for label, made in recipe.items()}
    except Refusal:
        return {}


def blend_score(evaluation: Evaluation | None, metric: str = "rmse") -> float | None:
    """None where there is no evaluation, or the history is too short to backtest."""
    figure = evaluation.leaderboard.set_index("model").loc[BLEND, metric] if evaluation else np.nan
    return float(figure) if np.isfinite(figure) else None


@dataclass(frozen=True)
class Decision:
    """The scores are in `metric`, which decided. None: that recipe could not be scored."""

    promoted: bool
    champion_rmse: float | None
    challenger_rmse: float | None
    tolerance: float
    reason: str
    metric: str
    champion_score: float | None
    challenger_score: float | None

    def figures(self) -> dict[str, Any]:
        return asdict(self)

    def finding(self) -> Finding:
        kind = "champion_replaced" if self.promoted else "champion_kept"
        figures = self.figures()
        return Finding(kind, 1, figures.pop("reason"), figures)


@dataclass(frozen=True, eq=False)
class Verdict:
    """The winner's evaluation and recipe. Without a contest there is no decision and no loser."""

    evaluation: Evaluation
    recipe: Recipe
    decision: Decision | None = None
    loser: Evaluation | None = None


@dataclass(frozen=True)
class Contest:
    """`champion` is None when there is nothing to beat, and empty when it cannot be built."""

    challenger: dict[str, Model]
    champion: dict[str, Model] | None = None
    tolerance: float = field(default=0, kw_only=True)
    force: bool = field(default=False, kw_only=True)

    @classmethod
    def between(
        cls, challenger: dict[str, Model], recipe: Recipe | None, *, tolerance: float, force: bool
    ) -> "Contest":
        if recipe is None:
            return cls(challenger)
        if (champion := models_of(recipe, challenger)) == challenger:
            return cls(challenger)
        return cls(challenger, champion, tolerance=tolerance, force=force)

    @property
    def entrants(self) -> list[tuple[str, Model]]:
        """What has to be trained, slowest first. A model that both recipes hold is there once."""
        own = list(self.challenger.items())
        others = [entrant for entrant in (self.champion or {}).items() if entrant not in own]
        return sorted(own + others, key=lambda entrant: not _is_recurrent(entrant[1]))

    @property
    def recurrent(self) -> list[tuple[str, Model]]:
        return [(name, model) for name, model in self.entrants if _is_recurrent(model)]

    @property
    def baselines(self) -> list[tuple[str, Model]]:
        return self.entrants[len(self.recurrent) :]

    def judge(
        self, trained: Sequence[Candidate | FailedModel], panel: Panel, windows: Windows
    ) -> Verdict:
        """From `entrants`, trained in order on the same windows."""

        def evaluation(models: dict[str, Model]) -> Evaluation:
            return evaluate(
                [trained[self.entrants.index(e)] for e in models.items()], panel, windows
            )

        new = evaluation(self.challenger)
        if self.champion is None:
            return Verdict(new, recipe_of(self.challenger))
        try:
            old = evaluation(self.champion)
        except Failure:
            old = None
        decision = self._decide(old, new, windows.metric or "rmse")
        if decision.promoted or old is None:
            return Verdict(new, recipe_of(self.challenger), decision, loser=old)
        return Verdict(old, recipe_of(self.champion), decision, loser=new)

    def _decide(self, champion: Evaluation | None, challenger: Evaluation, metric: str) -> Decision:
        old, new = blend_score(champion, metric), blend_score(challenger, metric)
        promoted, reason = self._compare(old, new, metric)
        rmse = blend_score(champion), blend_score(challenger)
        return Decision(promoted, *rmse, self.tolerance, reason, metric, old, new)

    def _compare(self, old: float | None, new: float | None, metric: str) -> tuple[bool, str]:
        if old is None or new is None:
            return True, "The new models replace the champion's, which could not be backtested."
        name = "pinball loss" if metric == "pinball" else metric.upper()
        figures = f"backtest {name} {new:,.5g} against the champion's {old:,.5g}"
        worse = bool(new > old * (1 + self.tolerance))
        if worse and not self.force:
            return False, (
                f"The champion's models ({', '.join(self.champion or {})}) stay. The new ones have "
                f"{figures}, more than {self.tolerance * 100:g}% worse. --force takes them anyway."
            )
        return True, f"The new models replace the champion's{' by force' * worse}, with {figures}."
