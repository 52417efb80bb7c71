import redis

from tests.support.services.programs import REDIS
from tests.support.services.server import HOST, Server


class RedisServer(Server):
    """A Redis that keeps nothing on disk, so a restart loses every message."""

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}/0"

    def flush(self) -> None:
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def command(self) -> list[str]:
        return [str(REDIS.require()), "--bind", HOST, "--port", str(self.port), "--save", ""]

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False
