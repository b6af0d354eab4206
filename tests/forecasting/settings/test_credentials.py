import pytest

from rollcast.deployments import cli
from rollcast.forecasting.settings.credentials import redacted, without_login


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("to postgresql://me:p@ss@db:5432/x failed", "to postgresql://***@db:5432/x failed"),
        ("host=db password=hunter2 port=1", "host=db password=*** port=1"),
        ("http://127.0.0.1/api?token=abc&x=1", "http://127.0.0.1/api?token=***&x=1"),
        ("https://a.example/b?sv=1&sig=abc%3D", "https://a.example/b?sv=1&sig=***"),
        ("AccountName=a;AccountKey=abc==;x=1", "AccountName=a;AccountKey=***;x=1"),
        ("to postgresql://me:ab/cd@db/x failed", "to postgresql://***@db/x failed"),
        ("connect(user='me', password='hunter 2')", "connect(user='me', password=***)"),
        ('{"token": "abc", "port": 1}', '{"token": ***, "port": 1}'),
        ("password: hunter2 was refused", "password: *** was refused"),
        ("Unexpected token: end of file", "Unexpected token: end of file"),
        ("models:/sales@champion", "models:/sales@champion"),
    ],
)
def test_credentials_are_cut_from_errors(text, shown):
    assert redacted(text) == shown


def test_secrets_of_the_environment_are_cut_however_a_library_spells_them(monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "postgresql://me:hu%2Fsh@db/sales?connect_timeout=1")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "very/quiet+")
    text = "hu/sh, hu%2Fsh, very/quiet+ or very%2Fquiet%2B is wrong for sales on line 1"
    assert redacted(text) == "***, ***, *** or *** is wrong for sales on line 1"


def test_a_link_loses_its_login_and_stays_a_link():
    assert without_login("https://me:p@ss@mlflow:5000/a@b") == "https://mlflow:5000/a@b"


def test_an_unforeseen_error_reaches_the_terminal_without_credentials(monkeypatch, capsys):
    def fail(*_, **__):
        raise OSError("no route to postgresql://me:hush@db/sales")

    monkeypatch.setattr(cli, "app", fail)
    assert cli.dispatch(["run"]) == 1
    assert "postgresql://***@db/sales" in capsys.readouterr().err
