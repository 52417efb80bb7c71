"""pydantic's validation errors in the words of someone who edits the file."""

from collections.abc import Iterator

from pydantic import ValidationError

from models.common.messages import Location, find_nearest, quoted


def field_faults(error: ValidationError, *, mapping: str) -> Iterator[tuple[Location, str]]:
    """Yield each wrong field and its cause. `mapping` is the format's word for an object."""
    for fault in error.errors(include_url=False):
        at, given = fault["loc"], fault["input"]
        match fault["type"]:
            case "missing":
                near = find_nearest(str(at[-1]), given, likeness=0.8)
                yield at, f"is missing (is {quoted(near)} meant?)" if near else "is missing"
            case "value_error":
                yield at, str(fault["ctx"]["error"])
            case "model_type":
                yield at, f"must be {mapping}, not {quoted(given)}"
            case _:
                yield at, f"{fault['msg'].replace('Input should', 'must')}, not {quoted(given)}"
