"""Event settings from the environment."""

import pytest

from surefix.errors import InputError
from surefix.service.runtime.settings import Settings


def test_lists_are_separated_by_commas(monkeypatch):
    monkeypatch.setenv("SUREFIX_WEBHOOK_URLS", "http://127.0.0.1:1/a?x=1,2, https://127.0.0.1:1/hidden")
    monkeypatch.setenv("SUREFIX_WEBHOOK_SECRET", "hidden-0123456789")
    monkeypatch.setenv("SUREFIX_WEBHOOK_EVENTS", "enter, position")
    settings = Settings.load()
    assert settings.webhook_urls == ("http://127.0.0.1:1/a?x=1,2", "https://127.0.0.1:1/hidden")
    assert settings.webhook_events == {"enter", "position"}
    assert "hidden" not in repr(settings)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"webhook_urls": "http://127.0.0.1:1/"}, "webhook_secret"),
        ({"webhook_urls": "http://127.0.0.1:1/", "webhook_secret": "whsec_%"}, "webhook_secret"),
        ({"webhook_urls": "127.0.0.1/hook"}, "webhook_urls"),
        ({"webhook_events": "entered"}, "webhook_events"),
        ({"mqtt_url": "http://127.0.0.1"}, "mqtt_url"),
        ({"mqtt_url": "mqtt://user:hidden/1@127.0.0.1"}, "mqtt_url"),
        ({"mqtt_url": "mqtt://127.0.0.1", "mqtt_ca_file": __file__}, "mqtt_ca_file"),
        ({"mqtt_topic_prefix": "home/#"}, "mqtt_topic_prefix"),
    ],
)
def test_invalid_setting_is_named_without_its_value(options, name):
    with pytest.raises(InputError, match=name) as raised:
        Settings.load(**options)
    assert "hidden" not in str(raised.value)
