"""A large cabinet of made-up runs: 20 cases of 16 verdicts, 60 models, 1.5 reviews a run."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import sqlalchemy as sa
from sqlmodel import select

from models.accounts.accounts import create_account
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.common.enums import CaseType, Outcome, Rating, Role, RunState
from models.config.settings import Settings
from models.figures.scores import recompute_outdated, refresh_board
from models.figures.tallies import refresh_tallies
from models.rules import scoring
from models.rules.checklists import Assessment, DomainRating, Verdict
from models.stores.listing import TreeNotes
from models.tables import table_of
from models.tables.catalog import Variant
from models.tables.reviews import Review
from models.tables.runs import Model, Run, RunReport, RunTree
from tests.support.catalog import write_version
from tests.support.runs import make_record

CASES = [f"case-{n:02}" for n in range(20)]
MODELS = [f"vendor-{n % 7}/model-{n:02}" for n in range(60)]
HARNESSES = ["claude", "codex", "cline", "goose", "opencode", "pi"]
DOMAINS = ["solo", "versus"]
VERDICT_IDS = [f"item-{n:02}" for n in range(16)]
REVIEWERS = 16
WRITEUP = "The paddle answers at once, and the ball never tunnels. Pausing drops the score. " * 4
FAILURES = [RunState.TIMED_OUT, RunState.CATASTROPHIC, RunState.HARNESS_ERROR, RunState.HUNG]


def seed(settings: Settings, runs: int) -> list[str]:
    """Fill an empty cabinet, and return its reviewers' tokens."""
    write_catalog(settings.backend_checkout)
    cabinet = Cabinet.open(settings)
    recompute_outdated(cabinet.db)  # While it is empty, so that no server's start does it.
    ingest_catalog(cabinet)
    issued = [
        create_account(cabinet.db, f"reviewer-{n}", Role.REVIEWER, by=None)
        for n in range(REVIEWERS)
    ]
    with cabinet.db.write() as session:
        variants = session.exec(select(Variant)).all()
        session.add_all(Model(id=name) for name in MODELS)
        session.flush()
        maker = _Maker(variants, [each.account_id for each in issued], session.get_bind().dialect)
        for start in range(0, runs, 20_000):
            for table, rows in maker.rows(min(20_000, runs - start)).items():
                _insert(session.connection(), table, rows)
        if not cabinet.db.is_sqlite:  # As autovacuum would have by now.
            session.exec(sa.text("ANALYZE"))
        refresh_tallies(session, session.exec(select(Run.id).order_by(Run.id)).all())
        for variant in variants:
            refresh_board(session, variant.id, MODELS)
    if not cabinet.db.is_sqlite:
        with cabinet.db.engine.connect() as connection:
            connection = connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.execute(sa.text("VACUUM ANALYZE"))
            connection.execute(sa.text("CHECKPOINT"))
    cabinet.close()
    return [each.secret for each in issued]


def write_catalog(checkout: Path) -> None:
    parts = [f'[[domain]]\nid = "{name}"\ndescription = "A mode."' for name in DOMAINS]
    parts += [
        f'[[review_item]]\nid = "{name}"\ntitle = "A rule"\nweight = 1' for name in VERDICT_IDS
    ]
    for slug in CASES:
        head = f'slug = "{slug}"\nname = "{slug}"\n[[variant]]\nslug = "base"'
        write_version(checkout, slug, "\n".join([head, *parts]))


def _insert(connection: sa.Connection, table: str, rows: list[dict]) -> None:
    names = ", ".join(rows[0])
    cursor = connection.connection.driver_connection.cursor()
    values = [tuple(row.values()) for row in rows]
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(rows[0]))
        cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", values)
        return
    with cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
        for row in values:
            copy.write_row(row)


class _Maker:
    """Rows as the database stores them, graded by the product's rules."""

    def __init__(self, variants, reviewers, dialect):
        self.random = Random(1)
        self.variants, self.reviewers, self.dialect = variants, reviewers, dialect
        self.record = json.dumps(make_record())
        self.store_time = self._storer(Run, "finished_at")
        tree = RunTree(run_id="", key="", digest="", file_count=9, size=9_000, dropped=(), media=())
        tree.notes = TreeNotes()  # Or each server would inspect these trees, as after an upgrade.
        self.tree = {
            name: store(value) if (store := self._storer(RunTree, name)) else value
            for name, value in tree
        }
        self.judgements = [self._judgement(variants[0].rubric) for _ in range(500)]

    def rows(self, count):
        rows = {"run": [], "run_report": [], "run_tree": [], "review": []}
        for _ in range(count):
            self._add_run(rows)
        return rows

    def _storer(self, model, name):
        kind = table_of(model).c[name].type
        return kind.dialect_impl(self.dialect).bind_processor(self.dialect)

    def _judgement(self, rubric):
        skill = self.random.random()
        outcomes = self.random.choices(list(Outcome), [skill, 1 - skill], k=len(VERDICT_IDS))
        notes = ["Not on the second serve." if each is Outcome.FAIL else None for each in outcomes]
        ratings = tuple(DomainRating(name, self.random.choice(list(Rating))) for name in DOMAINS)
        review = Assessment(WRITEUP, ratings, tuple(map(Verdict, VERDICT_IDS, outcomes, notes)))
        grade = scoring.grade(rubric, review)
        return grade, {
            "revision": 1,
            "writeup": WRITEUP,
            "ratings": self._storer(Review, "ratings")(review.ratings),
            "verdicts": self._storer(Review, "verdicts")(review.verdicts),
            "rating": grade.rating.name,
            "earned_weight": float(grade.earned_weight),
            "exact_score": f'"{grade.score}"',
            "score": float(grade.score),
            "standing": "COUNTED",
        }

    def _add_run(self, rows):
        random = self.random
        run_id = str(uuid.UUID(int=random.getrandbits(128)))
        variant = random.choice(self.variants)
        completed = random.random() < 0.9
        finished = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(
            seconds=random.randrange(30_000_000)
        )
        stored_time = self.store_time(finished)
        count = random.choices([0, 1, 2, 3], [10, 27, 49, 14])[0] * completed
        judgements = random.sample(self.judgements, count)
        score = scoring.mean(grade.score for grade, _ in judgements)
        rating = scoring.worst_rating(grade.rating for grade, _ in judgements)
        publishable = bool(count) or not completed
        published = publishable and random.random() < 0.7
        rows["run"].append(
            {
                "id": run_id,
                "state": (RunState.COMPLETED if completed else random.choice(FAILURES)).name,
                "case_slug": variant.case_slug,
                "case_version": variant.case_version,
                "variant_slug": variant.slug,
                "variant_id": variant.id,
                "test_type": CaseType.END_TO_END.name,
                **dict.fromkeys(("model_id", "reported_model_id"), random.choice(MODELS)),
                "harness": random.choice(HARNESSES),
                "started_at": stored_time,
                "finished_at": stored_time,
                "run_time_seconds": round(random.uniform(60, 5400), 1),
                "cost": round(random.lognormvariate(0, 1), 4) if random.random() < 0.95 else None,
                "output_tokens": random.randrange(10**6),
                "has_tree": True,
                "has_build": completed,
                "review_count": count,
                "exact_score": None if score is None else f'"{score}"',
                "score": scoring.as_float(score),
                "rating": rating and rating.name,
                "wants_reviews": completed,
                "ready": publishable and not published,
                "published": published,
                "publication_status": "SUCCEEDED" if published else None,
                "withdrawn": False,
                "dismissed": False,
            }
        )
        label = run_id.replace("-", "")
        rows[RunReport.__tablename__].append(
            {"run_id": run_id, "reported_at": stored_time, "record": self.record}
            | dict.fromkeys(["digest", "build_label", "access_key"], label)
        )
        rows["run_tree"].append(self.tree | {"run_id": run_id, "key": label, "digest": label})
        for account, (_, row) in zip(random.sample(self.reviewers, count), judgements, strict=True):
            rows["review"].append(
                {"run_id": run_id, "account_id": account, "reviewed_at": stored_time, **row}
            )
