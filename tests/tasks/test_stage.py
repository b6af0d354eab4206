import pytest

from rollcast.tasks.stage import redacted


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("to postgresql://me:p@ss@db:5432/x failed", "to postgresql://***@db:5432/x failed"),
        ("host=db password=hunter2 port=1", "host=db password=*** port=1"),
        ("http://127.0.0.1/api?token=abc&x=1", "http://127.0.0.1/api?token=***&x=1"),
        ("models:/sales@champion", "models:/sales@champion"),
    ],
)
def test_credentials_are_cut_from_errors(text, shown):
    assert redacted(text) == shown
