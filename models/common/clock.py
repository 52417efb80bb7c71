"""The one clock."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    return datetime.now(UTC)


def in_seconds(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def format_timestamp(instant: datetime) -> str:
    """As PostgreSQL writes it in JSON. Such texts sort as their instants do."""
    plain = instant.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
    return plain.rstrip("0").rstrip(".") + "+00:00"
