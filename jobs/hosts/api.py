"""Calls a host's JSON API, and decides for each failure whether to try again, wait or stop."""

import time
from collections.abc import Collection
from typing import Any

import httpx
from pydantic import SecretStr

from jobs.hosts.interfaces import HostError, HostRefusal, NotPermitted, RateLimited
from jobs.lease import check_lease
from models.publishing.rate_limits import LONGEST_WAIT

UNSTATED_WAIT_SECONDS = 60


class HostApi:
    """`advice` says how to mend the token, and follows every refusal."""

    def __init__(
        self, host: str, url: str, token: SecretStr | None, *, advice: str, timeout_seconds: float
    ) -> None:
        self.token = token.get_secret_value().strip() if token else ""
        self._host = host
        self._advice = advice
        self._client = httpx.Client(base_url=url, timeout=timeout_seconds)

    def call(
        self, method: str, path: str, *, allow: Collection[int] = (), **options: Any
    ) -> httpx.Response:
        """Return a success, or an answer whose status is in `allow`.

        Only a read follows a redirect, since a write would change what it was not meant for.
        """
        check_lease()
        if not (self.token and self.token.isascii() and self.token.isprintable()):
            raise HostRefusal(f"The token for {self._host} is missing or garbled. {self._advice}")
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            response = self._client.request(
                method, path, headers=headers, follow_redirects=method == "GET", **options
            )
        except httpx.HTTPError as error:
            raise HostError(
                f"{self._host} did not answer {method} {path} ({type(error).__name__}: {error}). "
                "Check the worker's network and the host's status page."
            ) from None
        if response.is_success or response.status_code in allow:
            return response
        raise self.failure(response)

    def read(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise HostError(
                f"{self._host} answered {response.url.path} with something other than JSON. "
                "Check the API's URL and any proxy."
            ) from None

    def failure(self, response: httpx.Response) -> HostError:
        status, request = response.status_code, response.request
        if status in (403, 429):
            if (seconds := _find_stated_wait(response.headers)) is not None:
                return RateLimited(self._host, min(max(seconds, 1), LONGEST_WAIT.total_seconds()))
            if status == 429 or "rate limit" in response.text.lower():
                return RateLimited(self._host, UNSTATED_WAIT_SECONDS, grows=True)
        said = f"{self._host} answered {request.method} {request.url.path} with {status}"
        if status >= 500 or status == 408 or response.is_redirect:
            return HostError(f"{said}. Check the host's status page.\n{response.text}")
        refusal = NotPermitted if status in (403, 404) else HostRefusal
        return refusal(f"{said}. {self._advice}\n{response.text}")

    def close(self) -> None:
        self._client.close()


def _find_stated_wait(headers: httpx.Headers) -> float | None:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return int(reset) - time.time()
    return None
