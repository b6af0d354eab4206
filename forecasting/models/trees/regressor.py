"""`trees` with a scikit-learn regressor of the user's choice in LightGBM's place."""

from collections.abc import Callable
from typing import Any

import numpy as np
import skops.io
from pydantic import Field
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.protocol import code_of
from rollcast.forecasting.models.trees.model import Trees
from rollcast.forecasting.settings.credentials import in_one_line
from rollcast.forecasting.settings.validation import validated


class WithRegressor(Trees):
    """The fitted regressor is stored by skops, which loads only the types that it is told to."""

    regressor: Any = Field(exclude=True)
    described: str

    @classmethod
    def of(cls, regressor: Any, options: dict[str, Any]) -> "WithRegressor":
        """From a regressor or its class. Options other than `examples` are the regressor's."""
        ours = {name: options[name] for name in options.keys() & {"examples"}}
        try:
            made = regressor() if isinstance(regressor, type) else clone(regressor)
            made.set_params(**{name: v for name, v in options.items() if name not in ours})
        except (TypeError, ValueError, AttributeError) as error:
            raise Refusal(
                f"{code_of(regressor)} cannot be the regressor of 'trees'. {in_one_line(error)} "
                "Give a scikit-learn regressor, and only its own options."
            ) from None
        fields = ours | {"regressor": made, "described": " ".join(repr(made).split())}
        return validated(cls, fields, subject="trees option")

    @property
    def own_code(self) -> str:
        return code_of(self.regressor)

    def __eq__(self, other: object) -> bool:
        """Regressors do not compare, so their descriptions do."""
        return isinstance(other, WithRegressor) and self.recipe() == other.recipe()

    def _fit(
        self, features: Floats, targets: Floats, signs: list[int], keys: int, seed: int
    ) -> Any:
        steps = make_pipeline(SimpleImputer(keep_empty_features=True), clone(self.regressor))
        unset = (k for k, v in steps.get_params().items() if "random_state" in k and v is None)
        steps.set_params(**dict.fromkeys(unset, seed)).fit(features, targets)
        return np.frombuffer(skops.io.dumps(steps), np.uint8)

    def _predictor(self, booster: Any) -> Callable[[Floats], Any]:
        parts = [self.regressor, *self.regressor.get_params().values()]
        packages = {"sklearn", "numpy", *(code_of(p).split(":")[0].split(".")[0] for p in parts)}
        held = skops.io.get_untrusted_types(data=(stored := booster.tobytes()))
        trusted = [name for name in held if name.split(".")[0] in packages - {"builtins"}]
        return skops.io.loads(stored, trusted=[*trusted, "collections.OrderedDict"]).predict
