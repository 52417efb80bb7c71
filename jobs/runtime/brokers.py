"""Opens Dramatiq's broker: Redis, or with none set one inside this process."""

from collections.abc import Callable

import redis
from dramatiq import Broker
from dramatiq.brokers.redis import RedisBroker
from dramatiq.brokers.stub import StubBroker
from pydantic import SecretStr

from models.settings import Settings

_TIMEOUT_SECONDS = 5


def open_broker(settings: Settings) -> tuple[Broker, Callable[[], object]]:
    """The broker and its ping. It has no middleware: retries and time limits are not its job."""
    if settings.redis_url is None:
        return StubBroker(middleware=[]), lambda: None
    client = open_redis(settings.redis_url)
    broker = RedisBroker(client=client, namespace="tcab", middleware=[])  # type: ignore[no-untyped-call]
    return broker, client.ping


def open_redis(url: SecretStr) -> redis.Redis:
    return redis.Redis.from_url(
        url.get_secret_value(),
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
    )
