"""Models that change the series, hand them to another model, and change its forecasts back."""

from typing import Any

from pydantic import Field, InstanceOf

from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.panel import Panel


class Wrapper(Model):
    """Named `wrapper+inner`. In a recipe, its own options are a table under its name."""

    inner: InstanceOf[Model] = Field(exclude=True)

    @property
    def label(self) -> str:
        return f"{self.name}+{self.inner.label}"

    @property
    def own_code(self) -> str | None:
        return super().own_code or self.inner.own_code

    def recipe(self) -> dict[str, Any]:
        return self.inner.recipe() | {"name": self.label, self.name: self.model_dump(mode="json")}

    def min_history(self, panel: Panel) -> int:
        return self.inner.min_history(panel)
