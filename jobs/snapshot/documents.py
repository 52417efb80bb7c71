"""Makes the public documents of runs, cases and models. All their text is scrubbed here."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from jobs.redaction.scrubber import Scrubber
from jobs.snapshot.files import RunFiles
from models.common.digests import fingerprint
from models.config.links import Links, reference_frames_prefix
from models.rules.publishing import STATISTIC_ONLY
from models.rules.statistics.cells import BoardCells, Cell, in_cell_order
from models.rules.statistics.groups import Group
from models.snapshot import documents as public
from models.snapshot.contents import CaseView, RunView, StandingsView, VariantView
from models.snapshot.documents import copy_fields, encode
from models.tables.catalog import BoardEntry, ReferenceSheet
from models.tables.reviews import Review
from models.tables.runs import Run

_STATISTIC_KEYS = ("id", "startedAt", "finishedAt", "subject", "metrics")
_REPORTED_NAMES = ("modelId", "harnessSlug")
# These are scrubbed where they are made, or hold digests and links that must keep their bytes.
_ALREADY_SAFE = ("id", "subject", "record", "events", "links", "commit_id", "build_digest")

D = TypeVar("D", bound=public.SnapshotDocument)


@dataclass(frozen=True)
class DocumentBuilder:
    scrubber: Scrubber
    links: Links
    _names: dict[str, str] = field(default_factory=dict)

    def run(self, view: RunView, files: RunFiles, scrubber: Scrubber) -> public.RunDocument:
        """`scrubber` knows the run's own secrets, and `files` have passed it."""
        run = view.run
        detailed = run.state not in STATISTIC_ONLY
        reviews = [self._review(view, *each) for each in view.reviews if detailed]
        subject = self._subject(run)
        links, unsafe_links = self._links(view, scrubber)
        media = {
            f"{group}_media": [file for of, file in files.media.items() if of.group == group]
            for group in ("proof", "validation", "asset")
        }
        document = copy_fields(
            run,
            public.RunDocument,
            id=self._name(run.id),
            subject=subject,
            metrics=public.Metrics.of(run.run_time_seconds, run.output_tokens, run.cost),
            performance=public.Performance.of(run.correct, run.fuel) if detailed else None,
            rating=run.rating if reviews else None,
            score=public.Score.of(run.exact_score if reviews else None, view.total_weight),
            review_count=len(reviews),
            links=links,
            record=self._record(view, subject, links, scrubber),
            reviews=reviews,
            events=files.events,
            omissions=[*files.omissions, *unsafe_links],
            amendments=[copy_fields(each, public.Amendment) for each in view.amendments],
            **media,
        )
        return _scrubbed(document, scrubber, but={*_ALREADY_SAFE, *media})

    def case(self, view: CaseView) -> public.CaseDocument:
        version = view.version
        boards = [entry for variant in view.variants for entry in variant.board]
        document = copy_fields(
            version.profile,
            public.CaseDocument,
            slug=self._name(version.slug),
            version=self._name(version.version),
            test_type=version.test_type,
            run_count=sum(entry.completed + entry.failures for entry in boards),
            variants=[self._variant(variant) for variant in view.variants],
        )
        scrubbed = _scrubbed(document, self.scrubber)
        variants = tuple(
            variant.model_copy(update=self._figures(each))
            for variant, each in zip(scrubbed.variants, view.variants, strict=True)
        )
        return scrubbed.model_copy(update={"variants": variants})

    def standings(self, view: StandingsView) -> public.StandingsList:
        """Compute the standings under the public names, as `tcab verify` does."""
        boards = [
            BoardCells(
                self._name(slug),
                self._name(version),
                self._name(variant),
                measure,
                self._cells(cells),
            )
            for slug, version, variant, measure, cells in view.boards
        ]
        return public.StandingsList.of(boards, map(self._group, view.groups))

    def models(self, rings: list[public.Ring]) -> public.ModelList:
        named = [
            copy_fields(
                ring,
                public.Ring,
                model_id=self._name(ring.model_id),
                name=ring.name and self.scrubber.scrub_text(ring.name),
                aliases=tuple(map(self._name, ring.aliases)),
            )
            for ring in rings
        ]
        return public.ModelList(models=tuple(sorted(named, key=lambda ring: ring.model_id)))

    def _links(self, view: RunView, scrubber: Scrubber) -> tuple[public.RunLinks, list[str]]:
        """Return the run's links, and an omission for each imported one that holds a secret."""
        links, omissions = {}, []
        for name in public.RunLinks.model_fields:
            links[name] = link = self.links.public(getattr(view.imported or view.run, name))
            if view.imported and link and (scrubbed := scrubber.scrub_text(link)) != link:
                links[name] = None
                omissions.append(f"{scrubbed}: withheld, as the link holds a key.")
        return public.RunLinks(**links), omissions

    def _subject(self, run: Run) -> public.Subject:
        return copy_fields(
            run,
            public.Subject,
            test_case_slug=self._name(run.case_slug),
            test_case_version=self._name(run.case_version),
            variant=self._name(run.variant_slug),
            harness_slug=self._name(run.harness),
            model_id=self._name(run.model_id),
        )

    def _record(
        self, view: RunView, subject: public.Subject, links: public.RunLinks, scrubber: Scrubber
    ) -> Any:
        record = json.loads(view.report.record)
        as_reported = {key: self._name(record["subject"][key]) for key in _REPORTED_NAMES}
        if view.run.state in STATISTIC_ONLY:
            record = {key: record[key] for key in _STATISTIC_KEYS}
            record["status"] = {"state": view.run.state}
        # Scrubbed before it is encoded, which pydantic needs, since encoding can merge two keys.
        record = json.loads(encode(scrubber.scrub_json(record)))
        record["id"] = self._name(view.run.id)
        record["subject"] |= subject.model_dump(exclude={"test_type"}) | as_reported
        record["links"] = links.model_dump()
        return record

    def _review(self, view: RunView, username: str, review: Review) -> public.PublishedReview:
        return copy_fields(
            review,
            public.PublishedReview,
            reviewer=self._name(username),
            checklist=[
                public.Check(id=each.id, status=each.outcome, note=each.note)
                for each in review.verdicts
            ],
            score=public.Score.of(review.exact_score, view.total_weight),
        )

    def _variant(self, view: VariantView) -> public.PublishedVariant:
        return copy_fields(
            view.variant,
            public.PublishedVariant,
            slug=self._name(view.variant.slug),
            domains=view.variant.rubric.domains,
            review_items=view.variant.rubric.checklist,
            reference_build=view.build and self.links.public(view.build.url),
            reference_sheet=view.sheet and _sheet(view.sheet),
            leaderboard=(),
            cells=None,
        )

    def _figures(self, view: VariantView) -> dict[str, object]:
        """Return a variant's rows and cells. Their only text is names, which are scrubbed here."""
        return {
            "leaderboard": public.in_rank_order(map(self._row, view.board)),
            "cells": in_cell_order(self._cells(view.cells)),
        }

    def _row(self, entry: BoardEntry) -> public.BoardRow:
        return copy_fields(entry, public.BoardRow, model_id=self._name(entry.model_id))

    def _cells(self, cells: Iterable[Cell]) -> tuple[Cell, ...]:
        return tuple(map(self._cell, cells))

    def _cell(self, cell: Cell) -> Cell:
        model_id, harness = self._name(cell.model_id), cell.harness and self._name(cell.harness)
        is_same = model_id == cell.model_id and harness == cell.harness
        return cell if is_same else replace(cell, model_id=model_id, harness=harness)

    def _group(self, group: Group) -> Group:
        return replace(
            group,
            slug=self._name(group.slug),
            name=self.scrubber.scrub_text(group.name),
            summary=group.summary and self.scrubber.scrub_text(group.summary),
            cases=tuple(map(self._name, group.cases)),
        )

    def _name(self, name: str) -> str:
        """Scrub a name, and add a digest if it changed, so that different names stay different."""
        if name not in self._names:
            bare = name.strip()
            scrubbed = self.scrubber.scrub_text(bare)
            self._names[name] = name if scrubbed == bare else f"{scrubbed}-{fingerprint(bare, 8)}"
        return self._names[name]


def _scrubbed(document: D, scrubber: Scrubber, but: set[str] | None = None) -> D:
    text = scrubber.scrub_json(document.model_dump(mode="json", exclude=but))
    return document.model_validate_json(encode(document.model_dump(mode="json") | text))


def _sheet(sheet: ReferenceSheet) -> public.ReferenceSheet:
    prefix = reference_frames_prefix(sheet.slug, sheet.version, sheet.variant)
    files = (
        public.ReferenceFrame(
            index=index,
            image_key=f"{prefix}{index}.png",
            actions_key=f"{prefix}{index}.actions.json",
        )
        for index in sheet.frames
    )
    return public.ReferenceSheet(frames=sheet.frames, files=tuple(files))
