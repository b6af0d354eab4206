import re

from tests.conftest import ROOT


def test_the_examples_of_the_python_pages_run(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("python.md", "own-models.md"))
    for example in re.findall(r"```python\n(.*?)```", pages, re.S):
        exec(example, names)
    assert list(names["past"].table) == [
        "city",
        "cutoff",
        "period",
        "actual",
        "ets",
        "theta",
        "blend",
    ]
    assert names["later"].horizon == 3
    assert names["result"].plot("Austin").axes[0].get_title("left") == "Austin"
