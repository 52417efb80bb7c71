"""Searches all of a run for secrets, so that one found anywhere is known everywhere."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from jobs.lease import check_lease
from jobs.redaction.addresses import PRIVATE_ADDRESS
from jobs.redaction.scrubber import Fate, FileVerdict, Scrubber
from models.common.enums import TaskKind
from models.common.limits import RUN_SECRETS
from models.database.connection import Database
from models.formats.events import read_events
from models.formats.run_directory import EVENTS_NAME, RECORD_NAME
from models.publishing.progress import TaskInput
from models.publishing.run_secrets import (
    FROM_DRIVER,
    FROM_OPERATOR,
    Secrets,
    read_secrets,
    remember_secrets,
)
from models.rules.reports import ExposedKey
from models.stores.links import find_aliases
from models.stores.local_tree import LocalTree

_PLACES_LISTED = 20


@dataclass
class Discovery:
    """What a search of the whole run found. `scrubber` knows all of the run's secrets."""

    scrubber: Scrubber
    known: Secrets = field(repr=False)
    files: dict[str, FileVerdict] = field(default_factory=dict)
    """By path in the run's directory."""
    aliases: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """The other paths that links give to those files."""
    texts: list[FileVerdict] = field(default_factory=list)
    """The record, events, counted reviews and corrections, as the snapshot scrubs them."""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    _places: defaultdict[str, dict[str, None]] = field(
        default_factory=lambda: defaultdict(dict), repr=False
    )

    def is_clean(self, path: str) -> bool:
        return path in self.files and self.files[path].fate is Fate.CLEAN

    def list_keys(self, shapes: Scrubber) -> tuple[ExposedKey, ...]:
        """Name each key that was found. One that was given is named by its shape, if any."""
        keys = []
        for value, kind in self.secrets.items():
            if kind in (FROM_DRIVER, FROM_OPERATOR):
                (probe := shapes.knowing({})).scrub_text(value)
                kind = probe.found.get(value, kind)
            if kind != PRIVATE_ADDRESS:
                keys.append(ExposedKey(kind, tuple(self._places[value])[:_PLACES_LISTED]))
        return tuple(sorted(keys, key=lambda key: (key.kind, key.places)))

    def list_notes(self) -> Iterator[str]:
        given = {value for value, kind in self.known.items() if kind == FROM_OPERATOR}
        if missed := len(given - self.secrets.keys()):
            yield f"Of the values that operators asked to redact, this run does not hold {missed}."
        if len(self.known) >= RUN_SECRETS:
            yield (
                f"The run has {RUN_SECRETS:,} secrets, which is as many as are remembered. Any "
                "others are redacted only where their shape or their name gives them away."
            )

    def search(self, inputs: TaskInput, tree: LocalTree | None) -> None:
        self.texts.append(self._search_json(RECORD_NAME, inputs.record))
        for reviewer, review in inputs.reviews.items():
            text = [review.writeup, *(verdict.note for verdict in review.verdicts)]
            verdict = self._search_json(f"review by {reviewer}", text)
            if review.is_counted:
                self.texts.append(verdict)
        for amendment in inputs.amendments:
            self.texts.append(self._search_json("the reason for a correction", amendment.reason))
            self._search_json("an earlier record", json.loads(amendment.earlier_record))
        if inputs.origin:
            self._search_json("the imported links", inputs.origin.links)
        if tree is None:
            return
        if EVENTS_NAME in tree.files:
            with tree.open(EVENTS_NAME) as source:
                scrubber = self.scrubber.knowing({})
                deque(scrubber.scrub_events(read_events(source)), maxlen=0)
                self.texts.append(self._note_text(EVENTS_NAME, scrubber))
        self.aliases = find_aliases(tree.listing)
        for path in tree.files:
            check_lease()
            with tree.open(path) as source:
                scrubber = self.scrubber.knowing({})
                self.files[path] = scrubber.scrub_file(
                    path, source, None, self.aliases.get(path, ())
                )
                self._note(self.files[path].path, scrubber)

    def _search_json(self, place: str, value: object) -> FileVerdict:
        (scrubber := self.scrubber.knowing({})).scrub_json(value)
        return self._note_text(self.scrubber.scrub_text(place), scrubber)

    def _note_text(self, place: str, scrubber: Scrubber) -> FileVerdict:
        self._note(place, scrubber)
        kinds = scrubber.kinds
        fate = Fate.REDACTED if kinds else Fate.CLEAN
        return FileVerdict(place, fate, tuple(sorted(kinds)), kinds.total())

    def _note(self, place: str, scrubber: Scrubber) -> None:
        for value, kind in scrubber.found.items():
            self.secrets.setdefault(value, kind)
            self._places[value][place] = None


def discover(
    db: Database, scrubber: Scrubber, inputs: TaskInput, tree: LocalTree | None
) -> Discovery:
    """Search the run until no new secret turns up, and remember each that does.

    Files that are never released count too: a key that an ignored `.env` names may stand in the
    build with no name beside it.
    """
    run_id = inputs.run.id
    is_staging = inputs.kind is TaskKind.PUBLISH
    while True:
        known = read_secrets(db, run_id)
        discovery = Discovery(scrubber.knowing(known), known)
        discovery.search(inputs, tree)
        found = discovery.secrets
        if not (found and remember_secrets(db, run_id, found, is_staging=is_staging)):
            return discovery
