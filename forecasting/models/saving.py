"""State on disk: one JSON file, and one archive for its arrays. Nothing is pickled."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from rollcast.forecasting.errors import check_format
from rollcast.forecasting.models.catalog import rebuild
from rollcast.forecasting.models.protocol import Fitted, State

FORMAT_VERSION = 2


def save_state(state: State, folder: Path) -> None:
    """Write arrays, fitted models, schemas and JSON values, however they are nested."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Fitted):
            return {"$model": value.model.recipe(), "state": value.state}
        if isinstance(value, BaseModel):
            return dict(value)
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A model's state cannot hold a {type(value).__name__}")
        arrays[key := str(len(arrays))] = value
        return {"$array": key}

    text = json.dumps({"format_version": FORMAT_VERSION, "state": state}, default=encode)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    (folder / "model.json").write_text(text, encoding="utf-8")


def load_state(folder: Path) -> State:
    text = (folder / "model.json").read_text(encoding="utf-8")
    check_format(json.loads(text)["format_version"], FORMAT_VERSION, f"The model in {folder}")
    with np.load(folder / "arrays.npz") as arrays:

        def decode(value: dict[str, Any]) -> Any:
            if "$model" in value:
                return Fitted(rebuild(value["$model"]), value["state"])
            return arrays[value["$array"]] if "$array" in value else value

        return json.loads(text, object_hook=decode)["state"]
