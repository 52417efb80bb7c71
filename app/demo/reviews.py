"""Model-labelled sample reviews, worded from the flaws that each run was given."""

from typing import Any

from app.demo.flaws import Flaw
from app.demo.roster import Entry
from models.rules.checklists import Rubric
from models.rules.scoring import worst_rating
from models.vocabulary import Rating

REVIEWERS = ("sample-reviewer-1", "sample-reviewer-2")
LABEL = "*Model-labelled sample data.*"

_SUBJECTS = {
    "brickline": "A brick breaker that loads at once and is played with the keyboard.",
    "glowgrid": "A four by four grid of lamps, played with the keyboard or the mouse.",
    "potion": "A round, corked flask with a dark outline.",
    "slime-hop": "A green slime in four frames.",
    "lighthouse": "A lighthouse and its keeper's hut on a rocky island.",
    "survey-rover": "A four-wheeled rover with a dish, a scoop and a camera on a mast.",
    "victory-chime": "Four bell-like notes that ring out cleanly.",
    "hill-keeper": "The controller plays the whole match without forfeiting.",
}


def review_input(entry: Entry, rubric: Rubric, *, lenient: bool = False) -> dict[str, Any]:
    """Return a complete and true review of the run, as the API's `ReviewInput`."""
    held = [flaw for flaw in entry.flaws if not (lenient and flaw.arguable)]
    failed = {flaw.verdict for flaw in held}
    notes = {flaw.verdict: flaw.finding for flaw in entry.flaws}
    return {
        "writeup": _writeup(entry, lenient),
        "ratings": [
            {"domain": domain.id, "rating": _worst(held, domain.id).name}
            for domain in rubric.domains
        ],
        "verdicts": [
            {"id": id_, "outcome": "FAIL" if id_ in failed else "PASS", "note": notes.get(id_)}
            for id_ in (point.id for point in rubric.points)
        ],
    }


def _worst(flaws: list[Flaw], domain: str) -> Rating:
    return worst_rating(flaw.rating for flaw in flaws if flaw.domain == domain) or Rating.FLAWLESS


def _writeup(entry: Entry, lenient: bool) -> str:
    subject = _SUBJECTS[entry.case]
    if lenient:
        findings = [flaw.finding for flaw in entry.flaws if not flaw.arguable]
        body = " ".join([subject, *(findings or ["No fault stands out against the brief."])])
    elif entry.flaws:
        faults = "\n".join(f"- {flaw.finding}" for flaw in entry.flaws)
        body = f"{subject}\n\n**Where it falls short**\n\n{faults}"
    else:
        body = f"{subject} It does **all that the brief asks**."
    return f"{body}\n\n{LABEL}"
