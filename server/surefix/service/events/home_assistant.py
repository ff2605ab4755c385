"""Home Assistant's MQTT discovery messages: https://www.home-assistant.io/integrations/mqtt/."""

from typing import Any

import orjson

# Each entity's platform and options, by its suffix. The templates are constants, so that no user's text is
# ever evaluated as a template. A sensor whose template gives None is "unknown".
_ENTITIES: dict[str, tuple[str, dict[str, Any]]] = {
    "zone": ("sensor", {"name": "Zone", "icon": "mdi:floor-plan", "value_template": "{{ value_json.zone }}"}),
    "floor": ("sensor", {"name": "Floor", "icon": "mdi:stairs", "value_template": "{{ value_json.floor }}"}),
    "presence": (
        "device_tracker",
        {
            "name": "Presence",
            "source_type": "router",
            "value_template": "{{ 'home' if value_json.present else 'not_home' }}",
        },
    ),
}


def build_discovery_topics(discovery_prefix: str, device_id: str) -> list[str]:
    """Return the topic of each entity. An empty retained message there removes the entity."""
    return [
        f"{discovery_prefix}/{platform}/surefix_{device_id}_{suffix}/config"
        for suffix, (platform, _) in _ENTITIES.items()
    ]


def build_discovery_payloads(device_id: str, name: str, state_topic: str, status_topic: str) -> list[bytes]:
    """Return the configuration of each entity, in the order of `build_discovery_topics`."""
    common = {
        "device": {"identifiers": [f"surefix_{device_id}"], "name": name, "manufacturer": "Surefix"},
        "origin": {"name": "Surefix"},
        "state_topic": state_topic,
        "availability_topic": status_topic,
        "qos": 1,
    }
    return [
        orjson.dumps(options | common | {"unique_id": f"surefix_{device_id}_{suffix}"})
        for suffix, (_, options) in _ENTITIES.items()
    ]
