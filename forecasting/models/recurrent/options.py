"""What users may set on a network that is trained on their data."""

from typing import Literal

from pydantic import Field

from rollcast.forecasting.models.protocol import Model


class NetworkOptions(Model):
    window: int | None = Field(default=None, ge=1, le=5_000)
    """Values read. Whole seasons are read one season a step, any other window one value a step."""

    width: int = Field(default=32, ge=1, le=1_024)
    """Units in a layer."""

    depth: int = Field(default=1, ge=1, le=8)
    """Layers that read the window."""

    members: int = Field(default=2, ge=1, le=64)
    """Networks trained side by side from different starts, and averaged."""

    guides: tuple[Literal["ets", "theta"], ...] = ("ets", "theta")
    """The network corrects the first one's forecast. With none, it forecasts on its own."""

    shift: bool = False
    """Whether it may raise or lower a guided forecast as a whole, other than toward a rival."""

    strategy: Literal["direct", "recursive"] = "direct"
    """All steps at once, or one step that is fed back."""

    scope: Literal["global", "series"] = "global"
    """One network for all series, or one for each."""

    steps: int | None = Field(default=None, ge=1, le=100_000)
    """Updates of the weights. By default, more for more data, up to a limit."""

    loss: Literal["huber", "mse", "mae", "mape", "poisson"] = "huber"
    optimizer: Literal["sgd", "momentum", "rmsprop", "adam"] = "adam"
    learning_rate: float = Field(default=0.003, gt=0, le=1)
