"""The page that sets one model against another."""

from starlette.responses import Response

from app.console.requests import URLS, Data, PageRequest
from app.pages.model_comparison import QUERY, Wording, read_comparison
from app.pages.views import ModelCard, RunPage, selection
from models.rules.statistics.standings import STANDINGS_MEASURES

_CHOICES = f"{{ models {{ {selection(ModelCard)} }} testCases {{ slug name }} }}"


async def show_model_comparison(request: PageRequest) -> Response:
    known = await request.query(_CHOICES)
    models = [ModelCard.model_validate(model) for model in known["models"]]
    meant = {alias: model.id for model in models for alias in model.aliases}
    a, b = (meant.get(name, name) for name in (request.parameter(side) or "" for side in "ab"))
    wording = Wording(URLS, {case["slug"]: case["name"] for case in known["testCases"]})
    context = await _read_comparison(request, a, b, wording) if a and b and a != b else {}
    return await request.render(
        "console/model_comparison.html", models=models, chosen={"a": a, "b": b}, **context
    )


async def _read_comparison(request: PageRequest, a: str, b: str, wording: Wording) -> Data:
    answers = [
        (await request.query(QUERY, a=a, b=b, measure=measure.name))["comparison"]
        for measure in STANDINGS_MEASURES
    ]
    games = {
        "/".join(board): (wording.board_name(*board), [best["a"], best["b"]])
        for answer in answers
        for best in answer["bestRuns"]
        for board in [(best["slug"], best["version"], best["variant"])]
    }
    wanted = request.parameter("play")
    playing = wanted if wanted in games else next(iter(games), None)
    _, best = games[playing] if playing else (None, [])
    return {
        "sections": [wording.section(read_comparison(each)) for each in answers if each["cases"]],
        "games": {key: name for key, (name, _) in games.items()},
        "playing": playing,
        "runs": [await request.require_run(RunPage, "reviewBuild", r["id"]) for r in best if r],
    }
