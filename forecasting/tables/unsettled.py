"""The refusal that a setting answers."""

from collections.abc import Mapping
from typing import Any

from rollcast.forecasting.errors import Refusal


class Unsettled(Refusal):
    """`problem` and `remedy` are sentences. `choice` holds the first settings that it offers."""

    def __init__(self, problem: str, remedy: str, choice: Mapping[str, Any] | None = None) -> None:
        super().__init__(problem, remedy, choice)
        self.problem, self.remedy, self.choice = problem, remedy, choice or {}

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"
