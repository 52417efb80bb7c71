"""The requests of the API benchmark, each as we are asked it and as the peer is."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from random import Random

from scripts.benchmarks.seeding import CASES, DOMAINS, VERDICT_IDS, WRITEUP

_CARD = "id state modelId harness finishedAt score rating reviewCount published"
_METRICS = "runTimeSeconds cost"
_REVIEW = "reviewedAt writeup rating score"
_ENTRY = "rank modelId score"

OURS = {
    "page": f"""query ($slug: String!) {{ runs(filter: {{caseSlug: $slug}}, first: 50) {{
        nodes {{ {_CARD} metrics {{ {_METRICS} }} }} }} }}""",
    "run": f"""query ($id: ID!) {{ run(id: $id) {{ {_CARD} metrics {{ {_METRICS} }} reviews {{
        reviewer {{ username }} {_REVIEW} ratings {{ domain rating }}
        verdicts {{ id: verdictId outcome note }} }} }} }}""",
    "leaderboard": f"""query ($slug: String!) {{
        leaderboard(slug: $slug, version: "v1.0.0", variant: "base") {{
        entries {{ {_ENTRY} runCount failureCount }} }} }}""",
    "review": """mutation ($id: ID!, $review: ReviewInput!) {
        submitReview(runId: $id, review: $review) { score rating run { score reviewCount } } }""",
}
# The peer passes ratings and verdicts on as the stored text, which is the least work for it.
PEER = {
    "page": f"""query ($slug: String!) {{ runs: allRunsList(condition: {{caseSlug: $slug}},
        orderBy: [FINISHED_AT_DESC, ID_DESC], first: 50) {{ {_CARD} {_METRICS} }} }}""",
    "run": f"""query ($id: String!) {{ run: runById(id: $id) {{ {_CARD} {_METRICS}
        reviews: reviewsByRunIdList(condition: {{standing: "COUNTED"}}, orderBy: ID_ASC) {{
        reviewer: accountByAccountId {{ username }} {_REVIEW} ratings verdicts }} }} }}""",
    "leaderboard": f"""query ($slug: String!) {{
        leaderboard: variantByCaseSlugAndCaseVersionAndSlug(
        caseSlug: $slug, caseVersion: "v1.0.0", slug: "base") {{
        entries: boardEntriesByVariantIdList(orderBy: [RANK_ASC, MODEL_ID_ASC]) {{
        {_ENTRY} runCount: completed failureCount: failures }} }} }}""",
    "review": """mutation ($input: SubmitReviewInput!) { submitReview(input: $input) {
        review { score rating run: runByRunId { score reviewCount } } } }""",
}


@dataclass
class Request:
    ours: dict
    peer: dict
    token: str = ""


class Workloads:
    """`unpublished` are the runs that get reviews, since a review comes before a publish."""

    def __init__(self, runs: list[str], unpublished: list[str], tokens: list[str]) -> None:
        self.random = Random(2)
        self.runs, self.unpublished, self.tokens = runs, unpublished, tokens
        self.published = sorted(set(runs) - set(unpublished))
        self._popularity = list(accumulate(1 / rank for rank in range(1, len(runs) + 1)))

    def make(self, name: str, count: int) -> list[Request]:
        return (
            [getattr(self, name)() for _ in range(count)]
            if name != "browse"
            else self.browse(count)
        )

    def page(self) -> Request:
        return _read("page", slug=self.random.choice(CASES))

    def run(self) -> Request:
        return _read("run", id=self.random.choice(self.runs))

    def literal_run(self) -> Request:
        """The same as `run`, with the id written into the query."""
        run_id = json.dumps(self.random.choice(self.runs))
        queries = (side["run"].partition(")")[2].replace("$id", run_id) for side in (OURS, PEER))
        return Request(*(_body(query, {}) for query in queries))

    def leaderboard(self) -> Request:
        return _read("leaderboard", slug=self.random.choice(CASES))

    def review(self) -> Request:
        return self._review(self.random.choice(self.unpublished))

    def review_of_published(self) -> Request:
        """It also refreshes a leaderboard, which the peer's review cannot."""
        return self._review(self.random.choice(self.published))

    def _review(self, run_id: str) -> Request:
        random = self.random
        tiers = ["flawless", "great", "passable", "scuffed", "broken"]
        ratings = [{"domain": name, "rating": random.choice(tiers)} for name in DOMAINS]
        verdicts = [
            {"id": name, "outcome": random.choice(["pass", "fail"])} for name in VERDICT_IDS
        ]
        account = random.randrange(len(self.tokens))
        review = {
            "writeup": WRITEUP,
            "ratings": [{**each, "rating": each["rating"].upper()} for each in ratings],
            "verdicts": [{**each, "outcome": each["outcome"].upper()} for each in verdicts],
        }
        stored = {
            "ofRun": run_id,
            "reviewer": account + 1,
            "prose": WRITEUP,
            "givenRatings": _compact(ratings),
            "givenVerdicts": _compact([{**each, "note": None} for each in verdicts]),
        }
        return Request(
            _body(OURS["review"], {"id": run_id, "review": review}),
            _body(PEER["review"], {"input": stored}),
            self.tokens[account],
        )

    def browse(self, count: int) -> list[Request]:
        """The three reads in equal parts, cases and runs by Zipf's law, and 1 review in 1,000."""

        def popular(items: list[str]) -> str:
            return self.random.choices(items, cum_weights=self._popularity[: len(items)])[0]

        def read() -> Request:
            name = self.random.choice(["page", "run", "leaderboard"])
            return (
                _read(name, id=popular(self.runs))
                if name == "run"
                else _read(name, slug=popular(CASES))
            )

        return [self.review() if n % 1000 == 999 else read() for n in range(count)]


def comparable(value: object, key: str = "") -> object:
    """Either side's answer, less the differences of spelling and nesting."""
    if isinstance(value, list):
        return [comparable(each) for each in value]
    if isinstance(value, dict):
        if len(value) == 1 and (wrapped := value.get("nodes") or value.get("review")):
            return comparable(wrapped)
        flat = {**value, **value.get("metrics", {})}
        return {name: comparable(each, name) for name, each in flat.items() if name != "metrics"}
    if isinstance(value, str) and key in ("ratings", "verdicts"):
        return comparable(json.loads(value))
    if isinstance(value, str) and key.endswith("At"):
        return datetime.fromisoformat(value)
    return value.upper() if isinstance(value, str) and key in ("rating", "outcome") else value


def _read(name: str, **variables: str) -> Request:
    return Request(_body(OURS[name], variables), _body(PEER[name], variables))


def _body(query: str, variables: dict) -> dict:
    return {"query": " ".join(query.split()), "variables": variables}


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
