"""The current time in UTC, and the text form of a timestamp."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    return datetime.now(UTC)


def in_seconds(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def format_timestamp(instant: datetime) -> str:
    """Format a time as PostgreSQL does in JSON. The texts sort in time order."""
    plain = instant.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
    return plain.rstrip("0").rstrip(".") + "+00:00"
