"""The run record that a driver reports.

Only what the cabinet sorts, sums or names things by is checked. The rest is kept as sent.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, TypeGuard

from pydantic import BaseModel, ConfigDict, PlainValidator, StrictBool, ValidationError
from pydantic.alias_generators import to_camel

from models.common import limits
from models.common.digests import sha256
from models.common.enums import RunState
from models.common.refusals import LISTED_FAULTS, dotted, field_faults, invalid, quoted
from models.formats.text_files import dump_limited, find_non_finite

RUN_ID_CHARACTERS = 128
# What a 64-bit column holds. It also keeps every sum of costs finite.
LARGEST_NUMBER = 2**63 - 1

_SUBJECT = "The run record"
# Reviews and releases depend on these, so they are never read from a stored record again.
_IDENTITY = {
    *("id", "state", "case_slug", "case_version", "variant", "harness", "model_id"),
    *("text", "digest"),
}
_RUN_ID = re.compile(r"(?!HEAD$)(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]*(?<!\.)(?<!\.lock)")
_SLUG = re.compile(r"[A-Za-z0-9_-]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class RunRecord:
    """The checked fields of a run record. `text` is the whole record as it was sent."""

    id: str
    state: RunState
    case_slug: str
    case_version: str
    variant: str
    harness: str
    model_id: str
    started_at: datetime
    finished_at: datetime
    run_time_seconds: float | None
    cost: float | None
    output_tokens: int | None
    correct: bool | None
    fuel: int | None
    text: str
    digest: str

    @property
    def measurements(self) -> dict[str, Any]:
        """The fields that are stored as the run's columns of the same names."""
        return {name: value for name, value in vars(self).items() if name not in _IDENTITY}


def parse_record(value: object) -> RunRecord:
    """Check decoded JSON as a run record, naming every wrong field by its JSON path."""
    if not isinstance(value, dict):
        raise invalid(f"{_SUBJECT} is not valid", ["record: must be a JSON object"])
    faults = list(islice(find_non_finite(value, _SUBJECT), LISTED_FAULTS))
    try:
        record = _Record.model_validate(value)
    except ValidationError as error:
        faults += [f"{dotted(at)}: {why}" for at, why in field_faults(error, mapping="an object")]
    if faults:
        raise invalid(f"{_SUBJECT} is not valid", list(dict.fromkeys(faults)))
    text = dump_limited(value, _SUBJECT, limits.RECORD_BYTES)
    subject, metrics, performance = record.subject, record.metrics, record.validation.performance
    return RunRecord(
        id=record.id,
        state=record.status.state,
        case_slug=subject.test_case_slug,
        case_version=subject.test_case_version,
        variant=subject.variant,
        harness=subject.harness_slug,
        model_id=subject.model_id,
        started_at=record.started_at,
        finished_at=record.finished_at,
        run_time_seconds=metrics.run_time_seconds,
        cost=metrics.cost.comparable if metrics.cost else None,
        output_tokens=metrics.tokens.output if metrics.tokens else None,
        correct=performance.correct if performance else None,
        fuel=performance.total_fuel if performance and performance.correct else None,
        text=text,
        digest=_digest(text),
    )


def is_run_id(value: object) -> TypeGuard[str]:
    return (
        isinstance(value, str)
        and len(value) <= RUN_ID_CHARACTERS
        and bool(_RUN_ID.fullmatch(value))
    )


def _text(value: object, longest: int) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be a string, not {quoted(value)}")
    if not value.strip():
        raise ValueError("must not be blank")
    if len(value) > longest:
        raise ValueError(f"must be at most {longest} characters long")
    return value


def check_name(value: object) -> str:
    """Return a name without the space round it, which never counts."""
    name = _text(value, limits.NAME_CHARACTERS).strip()
    if found := _CONTROL.search(name):
        raise ValueError(f"must not hold a control character or lone surrogate ({found[0]!r})")
    return name


def reported_slug(name: str) -> str:
    """Put a slug in lower case, as the catalog's are, so that the run finds its case."""
    name = name.strip()
    return name.lower() if _SLUG.fullmatch(name) else name


def _run_id(value: object) -> str:
    run_id = _text(value, RUN_ID_CHARACTERS)
    if not is_run_id(run_id):
        raise ValueError(
            f"{quoted(run_id)} cannot name a folder and a git branch; use ASCII letters, "
            "digits, '-', '_' and single inner dots, and start with a letter or digit"
        )
    return run_id


def _timestamp(value: object) -> datetime:
    text = _text(value, limits.NAME_CHARACTERS)
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        if moment.tzinfo:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(text)} is not a time like 2026-07-01T10:00:00Z") from None
    raise ValueError(f"{quoted(text)} has no time zone; end it with Z or an offset like +05:30")


def _number(value: object) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"must be a number, not {quoted(value)}")
    if not abs(value) < float("inf"):
        raise ValueError("must be a finite number")
    if value < 0:
        raise ValueError("must not be negative")
    if value > LARGEST_NUMBER:
        raise ValueError(f"must be at most {LARGEST_NUMBER}")
    return abs(value)  # Turns -0.0 into 0.0.


def _count(value: object) -> int:
    number = _number(value)
    if number != int(number):
        raise ValueError(f"must be a whole number, not {number}")
    return int(number)


def _state(value: object) -> RunState:
    word = _text(value, limits.RECORD_BYTES).strip().lower()
    return next((state for state in RunState if state == word), RunState.UNRECOGNIZED)


_Name = Annotated[str, PlainValidator(check_name)]
_Slug = Annotated[str, PlainValidator(lambda value: reported_slug(check_name(value)))]
Timestamp = Annotated[datetime, PlainValidator(_timestamp)]
_Amount = Annotated[float, PlainValidator(lambda value: float(_number(value)))]
_Count = Annotated[int, PlainValidator(_count)]


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Subject(_Object):
    test_case_slug: _Slug
    test_case_version: _Name
    variant: _Slug
    harness_slug: _Name
    model_id: _Name


class _Tokens(_Object):
    uncached_input: _Count | None = None
    cached_input: _Count | None = None
    output: _Count | None = None
    reasoning: _Count | None = None


class _Cost(_Object):
    comparable: _Amount | None = None
    actual: _Amount | None = None


class _Metrics(_Object):
    run_time_seconds: _Amount | None = None
    tokens: _Tokens | None = None
    cost: _Cost | None = None


class _Performance(_Object):
    correct: StrictBool
    total_fuel: _Count | None = None


class _Validation(_Object):
    performance: _Performance | None = None


class _Status(_Object):
    state: Annotated[RunState, PlainValidator(_state)]


class _Record(_Object):
    id: Annotated[str, PlainValidator(_run_id)]
    started_at: Timestamp
    finished_at: Timestamp
    subject: _Subject
    tooling: _Object
    environment: _Object
    metrics: _Metrics
    validation: _Validation
    links: _Object
    status: _Status


def _digest(text: str) -> str:
    canonical = json.dumps(json.loads(text, parse_float=_canonical_number), sort_keys=True)
    return sha256(canonical.encode())


def _canonical_number(digits: str) -> int | float:
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) <= LARGEST_NUMBER else number
