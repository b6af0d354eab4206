import pytest

from rollcast.deployments.servers.addresses import announce, announced, listen, serving
from rollcast.forecasting.errors import Failure, Refusal


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_other_addresses_are_refused_without_a_password(host, monkeypatch):
    monkeypatch.delenv("ROLLCAST_AUTH", raising=False)
    with pytest.raises(Refusal, match="Set ROLLCAST_AUTH"):
        listen(host)


@pytest.mark.parametrize("login", ["ana", "ana:", ":secret"])
def test_half_a_login_is_refused(login, monkeypatch):
    monkeypatch.setenv("ROLLCAST_AUTH", login)
    with pytest.raises(Refusal, match="user:password"):
        listen()


def test_addresses_count_only_while_serve_is_alive(tmp_path):
    with serving(tmp_path):
        announce(tmp_path, {"PREFECT_UI_URL": "here"})
        assert announced(tmp_path) == {"PREFECT_UI_URL": "here"}
    announce(tmp_path, {"PREFECT_UI_URL": "left by a killed one"})
    assert announced(tmp_path) == {}


def test_a_workspace_is_served_once(tmp_path):
    with serving(tmp_path):
        announce(tmp_path, {"PREFECT_UI_URL": "first"})
        with pytest.raises(Failure, match="already runs"):
            serving(tmp_path).__enter__()
        assert announced(tmp_path) == {"PREFECT_UI_URL": "first"}
