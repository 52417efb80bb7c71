"""The pages of cases and of models."""

from starlette.responses import Response

from app.console import shapes
from app.console.run_list import list_runs
from app.console.visit import Data, Visit
from models.refusals import NotFound

LATEST_RUNS = 20

_CASES = f"{{ testCases {{ versions {{ {shapes.CASE_CARD} }} }} }}"
_CASE = f"""query ($slug: String!) {{
  testCase(slug: $slug) {{
    versions {{
      {shapes.CASE} description changelog
      variants {{
        {shapes.VARIANT} referenceBuild referenceSheet {{ files {{ index imageUrl actionsUrl }} }}
      }}
    }}
  }}
}}"""
_BOARD = """query ($slug: String!, $version: String, $variant: String) {{
  leaderboard(slug: $slug, version: $version, variant: $variant) {{ {} }}
}}"""
_ENTRIES = _BOARD.format(f"measure entries {{ {shapes.BOARD_ENTRY} }}")
_PASS_RATES = _BOARD.format(f"passRates {{ {shapes.PASS_RATES} }}")
_AGREEMENT = """query ($filter: RunFilter) {
  runs(filter: $filter, first: 1) {
    nodes { variant { agreement { id title runCount disputedRunCount agreement } } }
  }
}"""
_MODELS = f"{{ models {{ {shapes.MODEL_CARD} }} }}"
_MODEL = f"query ($id: ID!) {{ model(id: $id) {{ {shapes.MODEL} }} }}"


async def show_cases(visit: Visit) -> Response:
    cases = (await visit.ask(_CASES))["testCases"]
    return await visit.page("console/cases.html", cases=[case["versions"][0] for case in cases])


async def show_case(visit: Visit) -> Response:
    slug = visit.request.path_params["slug"]
    found = (await visit.ask(_CASE, slug=slug))["testCase"]
    if found is None:
        raise NotFound(f"The catalog has no case {slug}.")
    case = _pick(visit, "version", found["versions"], "version")
    variant = _pick(visit, "variant", case["variants"], "slug")
    tabs = _tabs(variant)
    tab = visit.parameter("tab") or "results"
    if tab not in tabs:
        raise NotFound(f"This variant of {case['name']} has no {tab} tab.")
    return await visit.page(
        "console/case.html",
        case=case,
        versions=[each["version"] for each in found["versions"]],
        variant=variant,
        tabs=tabs,
        tab=tab,
        **await _read_tab(visit, tab, slug, case["version"], variant["slug"]),
    )


async def show_models(visit: Visit) -> Response:
    if visit.parameter("id"):
        return await show_model(visit)
    return await visit.page("pages/models.html", **await visit.ask(_MODELS))


async def show_model(visit: Visit) -> Response:
    model_id = visit.request.path_params.get("id") or visit.parameter("id") or ""
    model = (await visit.ask(_MODEL, id=model_id))["model"]
    if model is None:
        raise NotFound(f"No run of a model {model_id} has been reported. Letter case counts.")
    runs = await list_runs(visit, shapes.LISTED_RUN, {"modelId": model_id}, first=LATEST_RUNS)
    return await visit.page("console/model.html", model=model, runs=runs["nodes"])


def _pick(visit: Visit, parameter: str, choices: list[Data], key: str) -> Data:
    wanted = visit.parameter(parameter)
    for choice in choices:
        if wanted in (None, choice[key]):
            return choice
    names = ", ".join(choice[key] for choice in choices)
    raise NotFound(f"This case has no {parameter} {wanted}. It has {names}.")


def _tabs(variant: Data) -> list[str]:
    checklist = ["items", "agreement"] if variant["checklist"] else []
    reference = ["reference"] if variant["referenceBuild"] or variant["referenceSheet"] else []
    return ["results", *checklist, *reference, "about"]


async def _read_tab(visit: Visit, tab: str, slug: str, version: str, variant: str) -> Data:
    named = {"slug": slug, "version": version, "variant": variant}
    where = {"caseSlug": slug, "caseVersion": version, "variantSlug": variant}
    context = {}
    if tab in ("results", "items"):
        context["board"] = (await visit.ask(_ENTRIES, **named))["leaderboard"]
    if tab == "results":
        runs = await list_runs(
            visit, shapes.LISTED_RUN, where, order="BEST_SCORE", first=LATEST_RUNS
        )
        context["runs"] = runs["nodes"]
    if tab == "items":
        context["pass_rates"] = (await visit.ask(_PASS_RATES, **named))["leaderboard"]["passRates"]
    if tab == "agreement":
        # Reached through a run, since the catalog's way would work it out for every variant.
        runs_found = (await visit.ask(_AGREEMENT, filter=where))["runs"]["nodes"]
        context["agreement"] = runs_found[0]["variant"]["agreement"] if runs_found else []
    return context
