import secrets
import sys

import httpx

from models.stores.s3_bucket import S3Bucket
from tests.support.services.server import HOST, Server


class S3Server(Server):
    """moto's S3 server. It takes any keys, and a restart loses every bucket."""

    def __init__(self) -> None:
        self.access_key_id = secrets.token_hex(16)
        self.secret_access_key = secrets.token_hex(32)
        self._http = httpx.Client(trust_env=False, timeout=60)

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port}"

    def create_bucket(self) -> str:
        name = f"bucket-{secrets.token_hex(8)}"
        self._http.put(f"{self.endpoint}/{name}").raise_for_status()
        return name

    def open_bucket(self, name: str) -> S3Bucket:
        return S3Bucket(
            name,
            endpoint=self.endpoint,
            access_key_id=self.access_key_id,
            secret_access_key=self.secret_access_key,
        )

    def command(self) -> list[str]:
        return [sys.executable, "-m", "moto.server", "--host", HOST, "--port", str(self.port)]

    def is_ready(self) -> bool:
        try:
            return self._http.get(self.endpoint).is_success
        except httpx.TransportError:
            return False
