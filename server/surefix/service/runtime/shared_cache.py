"""Short-lived state that server processes share: device state, votes on AP health, and airtime.

None of it goes to the database, and all of it may be lost without harm.
"""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from surefix.errors import InputError, UnavailableError

_BROKER_TIMEOUT_S = 3  # a broker on the same network responds in milliseconds
_EVICTION_INTERVAL_S = 10  # each eviction visits every entry


class SharedCache(Protocol):
    """Named values that expire, grouped in topics. Calls may block, and raise UnavailableError."""

    is_distributed: bool

    def put(self, topic: str, values: Mapping[str, bytes], ttl_s: float) -> None: ...
    def get(self, topic: str, name: str) -> bytes | None: ...
    def get_all(self, topic: str) -> dict[str, bytes]: ...
    def ping(self) -> None: ...


def open_shared_cache(broker_url: str | None) -> SharedCache:
    return RedisCache(broker_url) if broker_url else MemoryCache()


def connect_broker(url: str) -> Any:
    try:
        import redis
    except ImportError:
        raise InputError("A broker needs its driver: pip install 'surefix[cluster]'.") from None
    try:
        return redis.Redis.from_url(
            url, socket_timeout=_BROKER_TIMEOUT_S, socket_connect_timeout=_BROKER_TIMEOUT_S
        )
    except ValueError:
        raise InputError("The broker URL should look like redis://:password@host:6379.") from None


@contextmanager
def translate_broker_errors() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise UnavailableError("The broker cannot be reached or written to.") from error


class MemoryCache:
    """For a server that is one process."""

    is_distributed = False

    def __init__(self) -> None:
        self._topics: dict[str, dict[str, tuple[float, bytes]]] = {}
        self._lock = threading.Lock()
        self._evicted_at = time.monotonic()

    def put(self, topic: str, values: Mapping[str, bytes], ttl_s: float) -> None:
        now = time.monotonic()
        with self._lock:
            self._topics.setdefault(topic, {}).update({name: (now + ttl_s, v) for name, v in values.items()})
            if now - self._evicted_at > _EVICTION_INTERVAL_S:
                unexpired = ((name, self._get_unexpired(name)) for name in self._topics)
                self._topics, self._evicted_at = (
                    {name: entries for name, entries in unexpired if entries},
                    now,
                )

    def get(self, topic: str, name: str) -> bytes | None:
        expiry, value = self._topics.get(topic, {}).get(name, (0, b""))
        return value if expiry > time.monotonic() else None

    def get_all(self, topic: str) -> dict[str, bytes]:
        with self._lock:
            return {name: value for name, (_, value) in self._get_unexpired(topic).items()}

    def ping(self) -> None:
        """It is always available."""

    def _get_unexpired(self, topic: str) -> dict[str, tuple[float, bytes]]:
        now = time.monotonic()
        return {name: entry for name, entry in self._topics.get(topic, {}).items() if entry[0] > now}


class RedisCache:
    """Each value is a key that expires. A sorted set for each topic indexes them by expiry."""

    is_distributed = True

    def __init__(self, url: str) -> None:
        self._redis = connect_broker(url)

    def put(self, topic: str, values: Mapping[str, bytes], ttl_s: float) -> None:
        if not values:
            return
        now, index, ttl_ms = time.time(), f"surefix:{topic}", round(ttl_s * 1000)
        with translate_broker_errors(), self._redis.pipeline(transaction=False) as commands:
            for name, value in values.items():
                commands.set(f"{index}:{name}", value, px=ttl_ms)
            commands.zadd(index, dict.fromkeys(values, now + ttl_s))
            commands.zremrangebyscore(index, 0, now).pexpire(index, ttl_ms).execute()

    def get(self, topic: str, name: str) -> bytes | None:
        with translate_broker_errors():
            value: bytes | None = self._redis.get(f"surefix:{topic}:{name}")
        return value

    def get_all(self, topic: str) -> dict[str, bytes]:
        with translate_broker_errors():
            names = [name.decode() for name in self._redis.zrange(f"surefix:{topic}", 0, -1)]
            values = self._redis.mget([f"surefix:{topic}:{name}" for name in names]) if names else []
        return {name: value for name, value in zip(names, values, strict=True) if value is not None}

    def ping(self) -> None:
        with translate_broker_errors():
            self._redis.ping()
