"""A record's `validation`, which is stored unchecked: a part of the wrong shape is ignored."""

from collections.abc import Iterator
from typing import Any

from models.common import limits
from models.common.enums import Outcome
from models.common.refusals import printable
from models.rules.checklists import Verdict

Json = dict[str, Any]


def section(parent: Json, *keys: str) -> Json:
    for key in keys:
        child = parent.get(key)
        parent = child if isinstance(child, dict) else {}
    return parent


def entries(parent: Json, key: str) -> list[Json]:
    """Return a list's objects. A malformed one is empty, so that the others keep their position."""
    children = parent.get(key)
    if not isinstance(children, list):
        return []
    return [child if isinstance(child, dict) else {} for child in children]


def find_word(parent: Json, key: str) -> str | None:
    """Return an id or a name, with U+FFFD for what cannot be printed."""
    word = parent.get(key)
    if not isinstance(word, str) or not word.strip():
        return None
    return printable(word[: limits.NAME_CHARACTERS])


def debug_scripts(record: Json) -> Iterator[tuple[str, Json]]:
    """Yield each script with the verdict id that it checks."""
    for script in entries(section(record, "validation"), "debugScripts"):
        if item := find_word(script, "itemId"):
            sub_item = find_word(script, "subItemId")
            yield f"{item}.{sub_item}" if sub_item else item, script


def script_verdicts(script: Json) -> list[Json]:
    """Return a script's verdicts, or none if it did not run or its precondition failed."""
    if script.get("ran") is not True or script.get("preconditionUnmet"):
        return []
    return [each for each in entries(script, "verdicts") if isinstance(each.get("pass"), bool)]


def automated_verdicts(record: Json) -> list[Verdict]:
    """Return the verdicts that pre-fill a review, one for each id. Any failure decides."""
    outcomes: dict[str, Outcome] = {}
    for own_id, script in debug_scripts(record):
        for verdict in script_verdicts(script):
            named = find_word(verdict, "id")
            verdict_id = own_id if named in (None, script.get("subItemId")) else str(named)
            if verdict["pass"]:
                outcomes.setdefault(verdict_id, Outcome.PASS)
            else:
                outcomes[verdict_id] = Outcome.FAIL
    return [Verdict(verdict_id, outcome) for verdict_id, outcome in outcomes.items()]
