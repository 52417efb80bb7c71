"""The pages of cases and of models."""

from starlette.responses import Response

from app import exports
from app.console.requests import Data, PageRequest
from app.console.run_lists import list_runs
from app.pages.views import (
    Board,
    CaseCard,
    CasePage,
    Choice,
    ModelCard,
    ModelPage,
    Ranking,
    VariantPage,
    find_places,
    read_standings,
    selection,
)
from models.common.refusals import NotFound
from models.rules.model_names import find_lookalikes
from models.rules.statistics.cells import DEFAULT_SWITCHES, Switches
from models.rules.statistics.groups import Group
from models.rules.statistics.standings import STANDINGS_MEASURES, Standings

LATEST_RUNS = 20

_CASES = f"{{ testCases {{ versions {{ {selection(CaseCard)} }} }} }}"
_CASE = f"""query ($slug: String!) {{
  testCase(slug: $slug) {{
    versions {{ {selection(CasePage)} variants {{ {selection(VariantPage)} }} }}
  }}
}}"""
_BOARD = """query ($slug: String!, $version: String, $variant: String) {{
  leaderboard(slug: $slug, version: $version, variant: $variant) {{ {} }}
}}"""
_ENTRIES = _BOARD.format(selection(Board))
_PASS_RATES = _BOARD.format(
    "passRates { id: verdictId title models { modelId runCount passRate } }"
)
_AGREEMENT = """query ($filter: RunFilter) {
  runs(filter: $filter, first: 1) {
    nodes { variant { agreement { verdictId title runCount disputedRunCount agreement } } }
  }
}"""
_MODELS = f"{{ models {{ {selection(ModelCard)} }} }}"
_GROUPS = f"{{ caseGroups {{ {selection(Group)} }} testCases {{ slug name }} }}"
_MODEL = f"""query ($id: ID!) {{
  model(id: $id) {{ {selection(ModelPage)} }} testCases {{ slug name }}
}}"""


async def show_cases(request: PageRequest) -> Response:
    cases = (await request.query(_CASES))["testCases"]
    newest = [CaseCard.model_validate(case["versions"][0]) for case in cases]
    return await request.render("console/cases.html", cases=newest)


async def show_case(request: PageRequest) -> Response:
    slug = request.http.path_params["slug"]
    found = (await request.query(_CASE, slug=slug))["testCase"]
    if found is None:
        raise NotFound(f"The catalog has no case {slug}.")
    case = _pick(request, "version", found["versions"], "version")
    variant = VariantPage.model_validate(_pick(request, "variant", case["variants"], "slug"))
    tabs = _tabs(variant)
    tab = request.parameter("tab") or "results"
    if tab not in tabs:
        raise NotFound(f"This variant of {case['name']} has no {tab} tab.")
    return await request.render(
        "console/case.html",
        case=CasePage.model_validate(case),
        versions=[_choice(each, each["variants"][0]) for each in found["versions"]],
        variants=[_choice(case, each) for each in case["variants"]],
        variant=variant,
        tabs=tabs,
        tab=tab,
        **await _read_tab(request, tab, case["slug"], case["version"], variant.slug),
    )


async def show_models(request: PageRequest) -> Response:
    if request.parameter("id"):
        return await show_model(request)
    models = [ModelCard.model_validate(model) for model in (await request.query(_MODELS))["models"]]
    # Ids that models.toml lists apart are known to be different models.
    declared = {model.id for model in models if model.name}
    groups = find_lookalikes(model.id for model in models)
    lookalikes = [ids for ids in groups if not declared.issuperset(ids)]
    slug = request.parameter("group")
    tables = await _read_standings(request, slug, request.switches)
    catalog = await request.query(_GROUPS)
    case_groups = {each["slug"]: Group(**each) for each in catalog["caseGroups"]}
    return await request.render(
        "console/models.html",
        models=models,
        lookalikes=lookalikes,
        tables=tables,
        switches=request.switches,
        group=case_groups.get(slug),
        groups=list(case_groups.values()),
        case_names=_case_names(catalog),
    )


async def show_model(request: PageRequest) -> Response:
    model_id = request.http.path_params.get("id") or request.parameter("id") or ""
    found = await request.query(_MODEL, id=model_id)
    model = found["model"]
    if model is None:
        raise NotFound(f"No run of a model {model_id} has been reported. Letter case counts.")
    runs = await list_runs(request, {"modelId": model["id"]}, first=LATEST_RUNS)
    return await request.render(
        "console/model.html",
        model=ModelPage.model_validate(model),
        places=find_places(await _read_standings(request, None, DEFAULT_SWITCHES))[model["id"]],
        runs=runs["nodes"],
        case_names=_case_names(found),
    )


def _case_names(answer: Data) -> dict[str, str]:
    return {case["slug"]: case["name"] for case in answer["testCases"]}


async def _read_standings(
    request: PageRequest, group: str | None, switches: Switches
) -> list[Standings]:
    """Return the standings of each measure that has any."""
    variables = {"group": group, **exports.switch_variables(switches)}
    answers = [
        (await request.query(exports.STANDINGS_QUERY, measure=each.name, **variables))["standings"]
        for each in STANDINGS_MEASURES
    ]
    return [read_standings(answer) for answer in answers if answer["entries"]]


def _pick(request: PageRequest, parameter: str, choices: list[Data], key: str) -> Data:
    wanted = request.parameter(parameter)
    for choice in choices:
        if wanted in (None, choice[key]):
            return choice
    names = ", ".join(choice[key] for choice in choices)
    raise NotFound(f"This case has no {parameter} {wanted}. It has {names}.")


def _choice(case: Data, variant: Data) -> Choice:
    page = VariantPage.model_validate(variant)
    return Choice(case["version"], page, _tabs(page))


def _tabs(variant: VariantPage) -> list[str]:
    checklist = ["items", "agreement"] if variant.checklist else []
    reference = ["reference"] if variant.reference_build or variant.reference_sheet else []
    return ["results", *checklist, *reference, "about"]


async def _read_tab(request: PageRequest, tab: str, slug: str, version: str, variant: str) -> Data:
    named = {"slug": slug, "version": version, "variant": variant}
    where = {"caseSlug": slug, "caseVersion": version, "variantSlug": variant}
    context: Data = {}
    context["switches"] = switches = request.switches if tab == "results" else DEFAULT_SWITCHES
    if switches != DEFAULT_SWITCHES:
        query, variables, _ = exports.board_request(switches)
        found = await request.query(query, **named, **variables)
        context["board"] = Ranking.model_validate(found["leaderboard"])
    elif tab in ("results", "items"):
        context["board"] = Board.model_validate(
            (await request.query(_ENTRIES, **named))["leaderboard"]
        )
    if tab == "results":
        runs = await list_runs(request, where, order="BEST_SCORE", first=LATEST_RUNS)
        context["runs"] = runs["nodes"]
    if tab == "items":
        context["pass_rates"] = (await request.query(_PASS_RATES, **named))["leaderboard"][
            "passRates"
        ]
    if tab == "agreement":
        # Reached through a run, since the catalog's way would give it for every variant.
        runs_found = (await request.query(_AGREEMENT, filter=where))["runs"]["nodes"]
        context["agreement"] = runs_found[0]["variant"]["agreement"] if runs_found else []
    return context
