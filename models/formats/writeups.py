"""The writeup file: ratings and verdicts between two fences, then prose.

The CLI imports this, so it needs only the standard library.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from models.common import limits
from models.common.enums import Outcome, Rating
from models.common.refusals import LISTED_FAULTS, TooLarge, invalid, quoted, suggestion
from models.formats.text_files import decode_text, file_fault
from models.rules.checklists import Assessment, DomainRating, Rubric, Verdict

FENCE = "---"

_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’"}
_PREFIX = re.compile(r"[\"'`“‘]?(rating|review)\s*\.", re.IGNORECASE | re.ASCII)


class _Answer(NamedTuple):
    word: str
    note: str | None = None

    def __str__(self) -> str:
        return quoted(f"{self.word} {self.note}" if self.note else self.word)


class _Entry(NamedTuple):
    id: str
    answer: _Answer
    line: int


@dataclass
class _Section:
    """The lines of one prefix. `declared` maps folded ids to the rubric's, if there is one."""

    noun: str
    words: tuple[str, ...]
    takes_notes: bool
    declared: dict[str, str] | None
    entries: dict[str, _Entry] = field(default_factory=dict)

    def add(self, identifier: str, value: str, line: int) -> list[str]:
        """Take one line's id and value, and return what is wrong with them."""
        folded, answer = identifier.casefold(), _split_answer(value)
        faults = [self._id_fault(identifier), self._answer_fault(identifier, answer)]
        if any(faults):
            return [fault for fault in faults if fault]
        if not self.takes_notes:
            answer = _Answer(answer.word)
        known_as = self.declared[folded] if self.declared else identifier
        first = self.entries.setdefault(folded, _Entry(known_as, answer, line))
        if first.answer == answer:
            return []
        return [f"{quoted(known_as)} is {answer} here and {first.answer} on line {first.line}"]

    def _id_fault(self, identifier: str) -> str | None:
        if not identifier:
            return f"the {self.noun} before the colon is empty"
        if self.declared is not None and identifier.casefold() not in self.declared:
            hint = suggestion(identifier, self.declared.values())
            return f"{quoted(identifier)} is not a {self.noun} of this case; {hint}"
        return None

    def _answer_fault(self, identifier: str, answer: _Answer) -> str | None:
        if not answer.word:
            return f"{quoted(identifier)} is not filled in; use one of {', '.join(self.words)}"
        if answer.word not in self.words:
            kind = "verdict" if self.takes_notes else "rating"
            return f"{quoted(answer.word)} is not a {kind}; {suggestion(answer.word, self.words)}"
        if answer.note and not self.takes_notes and not answer.note.startswith("#"):
            return f"a rating is one word, not {answer}; did you mean {answer.word!r}?"
        return None


def parse_writeup(data: bytes, name: str, rubric: Rubric | None = None) -> Assessment:
    """Read a writeup, or raise InvalidInput with every fault and its line.

    With a rubric, ids match its own in any letter case and others are faults. Whether any is
    missing is not a matter of the file: the review rules decide that.
    """
    if len(data) > limits.WRITEUP_FILE_BYTES:
        raise TooLarge(f"{name} is larger than {limits.WRITEUP_FILE_BYTES:,} bytes.")
    lines = decode_text(data, name).split("\n")
    opening, closing = _find_fences(lines, name)
    sections = _sections(rubric)
    faults: list[str] = []
    for number, line in enumerate(lines[opening:closing], start=opening + 1):
        faults += [f"{name}:{number}: {why}" for why in _read_line(line, number, sections)]
        if len(faults) >= LISTED_FAULTS:
            break
    ratings, verdicts = sections["rating"].entries.values(), sections["review"].entries.values()
    if not (faults or ratings or verdicts):
        faults.append(f"{name}:{opening + 1}: no line like `rating.<domain>: great` is given")
    prose = "\n".join(lines[closing + 1 :]).strip()
    if not prose:
        faults.append(f"{name}:{closing + 1}: the writeup is empty; write it below this line")
    if faults:
        raise invalid("The writeup is not valid", faults)
    return Assessment(
        prose,
        tuple(DomainRating(entry.id, Rating(entry.answer.word)) for entry in ratings),
        tuple(Verdict(e.id, Outcome(e.answer.word), e.answer.note) for e in verdicts),
    )


def writeup_template(rubric: Rubric) -> str:
    """Return a writeup with every answer left blank, so that it is refused until filled in."""
    lines = [FENCE, _comment(f"Rate each domain: {', '.join(Rating)}.")]
    for domain in rubric.domains:
        lines += ["", _comment(domain.name, domain.description), f"rating.{domain.id}: "]
    if rubric.points:
        lines += ["", _comment("Give each point pass or fail. A note may follow on the same line.")]
    for item in rubric.checklist:
        lines += ["", _comment(item.title, item.text)]
        for point in item.points:
            lines += [_comment(point.title, point.text)] if point.id != item.id else []
            lines.append(f"review.{point.id}: ")
    lines += ["", _comment("Write what you found, in Markdown, below the next line."), FENCE]
    return "\n".join(lines) + "\n\n"


def _comment(*parts: str | None) -> str:
    return " ".join(["#", *": ".join(part for part in parts if part).split()])


def _find_fences(lines: list[str], name: str) -> tuple[int, int]:
    opening = next((index for index, line in enumerate(lines) if line.strip()), None)
    if opening is None:
        raise file_fault(name, None, "the file is empty")
    if lines[opening].strip() != FENCE:
        cause = f"a writeup starts with a line of {FENCE!r}, not {quoted(lines[opening])}"
        raise file_fault(name, opening + 1, cause)
    for index in range(opening + 1, len(lines)):
        if lines[index].strip() == FENCE:
            return opening, index
    cause = f"this {FENCE!r} is never closed; put another between the verdicts and the prose"
    raise file_fault(name, opening + 1, cause)


def _sections(rubric: Rubric | None) -> dict[str, _Section]:
    domains = {domain.id.casefold(): domain.id for domain in rubric.domains} if rubric else None
    points = {point.id.casefold(): point.id for point in rubric.points} if rubric else None
    return {
        "rating": _Section("domain", tuple(Rating), takes_notes=False, declared=domains),
        "review": _Section("verdict id", tuple(Outcome), takes_notes=True, declared=points),
    }


def _read_line(line: str, number: int, sections: dict[str, _Section]) -> list[str]:
    key, colon, value = line.strip().partition(":")
    prefix = _PREFIX.match(key)
    if not prefix:
        looks_like_one = not key[:1].isprintable() and _PREFIX.search(key)
        return [f"remove the invisible characters in {quoted(key)}"] if looks_like_one else []
    if not colon:
        return [f"{quoted(key)} needs a colon between the id and its value"]
    identifier = _unquoted(_unquoted(key).partition(".")[2])
    return sections[prefix[1].lower()].add(identifier, value, number)


def _split_answer(value: str) -> _Answer:
    word, *rest = _unquoted(value).split(maxsplit=1) or [""]
    return _Answer(_unquoted(word.rstrip(",:;.")).lower(), rest[0] if rest else None)


def _unquoted(text: str) -> str:
    """Drop one pair of quotes round the whole, but not those of `"fail" it says "Go"`."""
    text = text.strip()
    closer = _QUOTES.get(text[:1])
    if not closer or len(text) < 2 or not text.endswith(closer):
        return text
    first_word, *others = text.split(maxsplit=1)
    if others and first_word[1:].rstrip(",:;.").endswith(closer):
        return text
    return text[1:-1].strip()
