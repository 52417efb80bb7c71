"""The original's scoring goldens, less those of game jams. They weigh each sub-item on its own."""

import json
from fractions import Fraction

from models.common.enums import Outcome, Rating
from models.rules import scoring
from models.rules.checklists import Point, ReviewItem, Rubric, Verdict


def goldens(shared, name):
    return json.loads((shared / "real/scoring" / name).read_text(encoding="utf-8"))["cases"]


def as_item(item):
    def point(verdict_id, source):
        weight = Fraction(source.get("weight", 1))
        return Point(verdict_id, "", weight, scored=source.get("scored", True))

    points = [point(f"{item['id']}.{sub['id']}", sub) for sub in item.get("subItems", ())]
    return ReviewItem(item["id"], "", tuple(points) or (point(item["id"], item),))


def test_checklists_score_as_the_goldens_say(shared, subtests):
    cases = [
        case
        for case in goldens(shared, "score_checklist.json")
        if not any(item.get("graded") for item in case["input"]["items"])
    ]
    assert len(cases) == 9
    for case in cases:
        with subtests.test(case["name"]):
            rubric = Rubric((), tuple(map(as_item, case["input"]["items"])))
            verdicts = [Verdict(v["id"], Outcome(v["status"])) for v in case["input"]["checklist"]]

            scored = {
                "earned": scoring.earned_weight(rubric, verdicts),
                "total": rubric.total_weight,
            }

            assert scored == case["expect"], case["name"]


def test_reviews_aggregate_as_the_goldens_say(shared, subtests):
    cases = goldens(shared, "aggregate.json")
    assert cases
    for case in cases:
        with subtests.test(case["name"]):
            given, expected = case["input"], case["expect"]
            earned = scoring.as_float(scoring.mean(score["earned"] for score in given["scores"]))
            ratings = [Rating(each["rating"]) for review in given["ratings"] for each in review]

            assert earned == (expected["score"] and expected["score"]["earned"]), case["name"]
            assert scoring.worst_rating(ratings) == expected["rating"], case["name"]
