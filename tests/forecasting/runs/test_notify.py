import logging

import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.settings import parse_settings
from tests.chat_services import SERVICES, answering, chat_service
from tests.projects import webhook

SETTINGS = parse_settings({"name": "sales", "webhook_env": "HOOK"})


def test_a_busy_webhook_is_tried_again_and_chat_markup_is_escaped(monkeypatch):
    with webhook([503]) as (url, bodies):
        monkeypatch.setenv("HOOK", url)
        notify(SETTINGS, "held", "<!channel> is gone.")
    expected = {"project": "sales", "status": "held", "message": "<!channel> is gone."}
    assert bodies == [expected | {"text": "sales held: &lt;!channel&gt; is gone."}] * 2


def test_a_webhook_that_refuses_is_reported_without_its_address(monkeypatch, caplog):
    with webhook([404]) as (url, bodies), caplog.at_level(logging.DEBUG):
        monkeypatch.setenv("HOOK", url)
        notify(SETTINGS, "published", "Done.")
    assert len(bodies) == 1
    assert "status 404" in caplog.text
    assert "t0ps3cret" not in caplog.text


@pytest.mark.parametrize("setting", ["webhook_env", "publish_env"])
def test_a_url_in_place_of_a_variable_is_refused_without_being_repeated(setting):
    with pytest.raises(Refusal, match="name of an environment variable") as refusal:
        parse_settings({setting: "postgresql://me:t0ps3cret@127.0.0.1/db"})
    assert "t0ps3cret" not in str(refusal.value)


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize(
    "tail",
    [
        "",
        "@everyone <users/all> [x](http://127.0.0.1) <http://127.0.0.1|x>",
        "*" * 40_000,
        "📈" * 9000,
    ],
    ids=["plain", "markup", "long", "wide"],
)
def test_each_chat_service_accepts_and_shows_the_message(monkeypatch, service, tail):
    with chat_service(service) as (url, shown):
        monkeypatch.setenv("HOOK", url)
        assert notify(SETTINGS, "held", f"R&D_2 is gone. {tail}", version=3, links={"a": "b"})
    (message,) = shown
    assert message.startswith("sales held: R&D_2 is gone.")


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_counted_as_delivered(monkeypatch, caplog, status):
    calls = []

    def answer(request, body):
        calls.append((request.command, request.path))
        return (status, {"Location": "/sign-in"}) if request.path == "/hook" else (200, {})

    with answering(answer) as address:
        monkeypatch.setenv("HOOK", f"{address}/hook")
        assert not notify(SETTINGS, "published", "Done.")
    assert calls == [("POST", "/hook")]
    assert "redirects" in caplog.text


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(monkeypatch):
    answers, waits = iter([(429, {"Retry-After": "7.5"}), (204, {})]), []
    with answering(lambda *_: next(answers)) as address:
        monkeypatch.setenv("HOOK", address)
        monkeypatch.setattr("time.sleep", waits.append)
        assert notify(SETTINGS, "published", "Done.")
    assert sum(waits) == 7.5
