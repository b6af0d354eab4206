import logging

import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.settings import parse_settings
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
