"""What a host name or a URL says of where it leads. No name is looked up."""

import ipaddress
from urllib.parse import urlsplit


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_loopback_host(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_beyond_dns(host: str) -> bool:
    """True of `localhost` and of an IP address: no other site can point such a host at us."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return True
