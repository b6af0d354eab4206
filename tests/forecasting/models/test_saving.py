import json

import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.saving import load_state, save_state


def test_nested_arrays_keep_their_values_and_types(tmp_path):
    save_state({"a": [{"ids": np.uint64([2**64 - 1])}], "n": np.int64(3), "s": "é"}, tmp_path)
    state = load_state(tmp_path)
    assert (state["a"][0]["ids"].tolist(), state["n"], state["s"]) == ([2**64 - 1], 3, "é")


def test_objects_are_never_pickled(tmp_path):
    with pytest.raises(ValueError, match="pickle"):
        save_state({"objects": np.array([object()])}, tmp_path)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 999}))
    with pytest.raises(Refusal, match="Upgrade Rollcast"):
        load_state(tmp_path)
