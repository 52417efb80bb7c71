"""How a host says no. Each message gives the cause and what to do, and has yet to be scrubbed."""


class HostError(Exception):
    """A failure that may pass."""


class HostRefusal(HostError):
    """A failure that trying again will not mend."""


class NotPermitted(HostRefusal):
    """A 403 or a 404, which a repository may also give for some seconds after its creation."""


class RateLimited(HostError):
    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(waiting_for(host))
        self.host = host
        self.seconds = seconds


def waiting_for(host: str) -> str:
    return f"Waiting for {host}'s rate limit to pass. The work resumes by itself."
