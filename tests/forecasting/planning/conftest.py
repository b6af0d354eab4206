import pytest


@pytest.fixture
def csv(tmp_path):
    """Write these lines to a file, and return its path."""

    def csv(*lines, name="plan.csv"):
        (path := tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return str(path)

    return csv
