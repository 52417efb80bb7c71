"""The rules of one case version, said again as plainly as possible and with nothing stored.

Each operation returns the code of its refusal, or None.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import wraps
from statistics import mean

POINTS = ["whole", "split.a", "split.b", "split.c"]
TIERS = ["broken", "scuffed", "passable", "great", "flawless"]


@dataclass
class Review:
    passed: frozenset
    tier: str
    standing: str = "counted"
    tree: str | None = None


@dataclass
class Run:
    state: str
    model: str
    tree: str | None = None
    reviews: dict = field(default_factory=dict)
    was_asked_for: bool = False
    publishing: bool = False
    published: bool = False
    withdrawing: bool = False
    withdrawn: bool = False
    dismissed: bool = False

    @property
    def counted(self):
        return [review for review in self.reviews.values() if review.standing == "counted"]


def of_a_run(operation):
    @wraps(operation)
    def look_up(self, run_id, *arguments):
        return (
            operation(self, self.runs[run_id], *arguments) if run_id in self.runs else "NOT_FOUND"
        )

    return look_up


class Expected:
    def __init__(self):
        self.runs = {}
        self.weight = None
        self.excluded = frozenset()

    def report(self, run_id, state, model):
        run = self.runs.setdefault(run_id, Run(state, model))
        return None if (run.state, run.model) == (state, model) else "CONFLICT"

    @of_a_run
    def upload(self, run, tree):
        if run.tree not in (None, tree) and (run.reviews or run.was_asked_for):
            return "CONFLICT"
        run.tree = tree
        for review in run.counted:
            if review.tree is None:
                review.standing = "retracted"
        return None

    @of_a_run
    def review(self, run, author, passed, tier):
        if not self.weight:
            return "CASE_UNKNOWN"
        is_excluded = author in run.reviews and run.reviews[author].standing == "excluded"
        standing = "excluded" if is_excluded else "counted"
        run.reviews[author] = Review(passed, tier, standing, run.tree)
        return None

    @of_a_run
    def set_review_standing(self, run, author, standing, by_author):
        review = run.reviews[author]
        if by_author and "excluded" in (review.standing, standing):
            return "FORBIDDEN"
        if not by_author and "retracted" in (review.standing, standing):
            return "CONFLICT"
        if standing == "counted" and review.tree != run.tree:
            return "CONFLICT"
        is_last = review.standing == "counted" and len(run.counted) == 1
        if standing != "counted" and is_last and (run.published or run.publishing):
            return "CONFLICT"
        review.standing = str(standing)
        return None

    @of_a_run
    def publish(self, run):
        if refusal := self.gate(run) or ("CONFLICT" if run.withdrawing or run.dismissed else None):
            return refusal
        run.was_asked_for = run.publishing = True
        run.withdrawn = False
        return None

    @of_a_run
    def withdraw(self, run):
        if not run.was_asked_for:
            return "CONFLICT"
        run.published, run.withdrawn, run.withdrawing = False, True, True
        return None

    @of_a_run
    def dismiss(self, run):
        if run.published or run.publishing:
            return "CONFLICT"
        run.dismissed = True
        return None

    def work(self):
        for run in self.runs.values():
            run.published |= run.publishing and not run.withdrawn
            run.publishing = run.withdrawing = False

    def ingest(self, weight, excluded):
        """Return whether the weights were frozen against this change."""
        is_frozen = bool(self.reviews()) and weight != self.weight
        self.weight, self.excluded = self.weight if is_frozen else weight, excluded
        return is_frozen

    def reviews(self):
        return [(key, author) for key, run in self.runs.items() for author in run.reviews]

    def gate(self, run):
        checks = {
            "NEVER_PUBLISHABLE": run.state == "infrastructure",
            "CASE_UNKNOWN": not self.weight,
            "REVIEW_REQUIRED": run.state == "completed" and not run.counted,
            "ARTIFACTS_MISSING": run.state != "hung" and not run.tree,
        }
        return next((code for code, fails in checks.items() if fails), None)

    def score(self, run):
        weights = {
            point: Fraction(self.weight or 0) if point == "whole" else Fraction(1, 3)
            for point in POINTS
            if not {point, point.partition(".")[0]} & self.excluded
        }
        if not (weights and run.counted):
            return None
        earned = (sum(weights.get(point, 0) for point in each.passed) for each in run.counted)
        return mean(each / sum(weights.values()) for each in earned)

    def figures(self):
        """By run: score, rating, reviews, and whether it is public, wants reviews and is ready."""
        return {key: self._figures(run) for key, run in self.runs.items()}

    def _figures(self, run):
        is_listed = not (run.dismissed or run.withdrawn)
        return (
            self.score(run),
            min((review.tier for review in run.counted), key=TIERS.index, default=None),
            len(run.counted),
            run.published,
            bool(is_listed and self.weight and run.tree and run.state == "completed"),
            is_listed and not (run.published or run.publishing or self.gate(run)),
        )

    def board(self):
        """By model: rank, score, completed runs and failures."""
        public = [run for run in self.runs.values() if run.published]
        rows = {run.model: self._row([r for r in public if r.model == run.model]) for run in public}
        merits = [merit for merit, *_ in rows.values() if merit is not None]
        return {
            model: (None if merit is None else 1 + sum(each > merit for each in merits), *rest)
            for model, (merit, *rest) in rows.items()
        }

    def _row(self, runs):
        completed = [run for run in runs if run.state == "completed"]
        scores = [score for run in completed if (score := self.score(run)) is not None]
        tiers = [min(TIERS.index(each.tier) for each in run.counted) for run in completed]
        merit = mean(scores or tiers) if completed else None
        return merit, float(merit) if scores else None, len(completed), len(runs) - len(completed)
