"""Cases, their versions and variants, and what their manifests declare."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import strawberry

from models.config.links import Links, reference_frames_prefix
from models.reviews import comparison
from models.tables import catalog
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, column, python_field, sql_field
from resolvers.engine.nodes import TableType, for_all_siblings
from resolvers.engine.sources import Computed, Nested, Row, Source, Value, lookup, related
from resolvers.types.names import case_called

if TYPE_CHECKING:
    from resolvers.types.boards import Leaderboard

LazyLeaderboard = Annotated["Leaderboard", strawberry.lazy("resolvers.types.boards")]


@strawberry.type(description="A part of a case that is rated on its own, such as a game mode.")
class Domain:
    id: str = attribute("Names the domain in a review's ratings.", name="domainId")
    name: str = attribute("For people.")
    description: str | None = attribute("What the rating is about.")


@strawberry.type(description="One thing that takes a verdict: a whole item, or a sub-item.")
class ReviewPoint:
    id: str = attribute("The checklist point, as a review's verdicts name it.", name="verdictId")
    title: str = attribute("For people.")
    text: str | None = attribute("What to check, where the point says more than its item.")
    weight: float = attribute("What a pass earns.")
    scored: bool = attribute("False once an erratum took it out of the score. It is still judged.")
    proof: str | None = attribute("The id of the proof that shows it, if any.")


@strawberry.type(description="An item of a checklist, or under format 2 a category.")
class ReviewItem:
    id: str = attribute("Unique in the checklist.", name="itemId")
    title: str = attribute("For people.")
    text: str | None = attribute("What to check.")
    weight: float = attribute("The sum of its points' weights, before errata.")
    verdict_ids: list[str] = attribute(
        "Its own id, or `<item id>.<sub-item id>` for each sub-item."
    )
    points: list[ReviewPoint] = attribute("One for each verdict id.")
    domain: str | None = attribute("The id of the domain that it belongs to, if any.")
    proof: str | None = attribute("The id of the proof that shows it, if any.")
    sequences: list[str] = attribute("The slugs of the sheet's sequences that show it.")
    frames: list[int] = attribute("The sheet's frames that show it.")


@strawberry.type(description="A picture or video that a run is asked to leave of itself.")
class Proof:
    id: str = attribute("Unique in the variant.", name="proofId")
    name: str = attribute("For people.")


@strawberry.type(description="A known fault of a case version.")
class Erratum:
    id: str = attribute("Unique in the version.", name="erratumId")
    title: str = attribute("For people.")
    body: str = attribute("Markdown.")
    severity: str = attribute("`info`, `minor` or `major`.")
    date: str | None = attribute("When it was noted, if the author says.")
    affects_scoring: bool = attribute(
        "The author's advice. `excludeFromScore` is what changes scores."
    )
    resolved_in: str | None = attribute("The version that mends it, if any.")
    variant: str | None = attribute("The one variant that it concerns. Null for all.")
    review: str | None = attribute("The item or verdict id that it concerns, if any.")
    exclude_from_score: bool = attribute(
        "Whether that item leaves both the earned and total weight."
    )


@strawberry.type(description="An animation of a sprite sheet.")
class Sequence:
    slug: str = attribute("Unique in the version.")
    name: str = attribute("For people.")
    frames: list[int] = attribute("Frame indices, in playing order.")
    fps: float = attribute("Frames a second.")


@strawberry.type(description="The size of a sprite, or of one frame of a sheet.")
class Canvas:
    width: int = attribute("In pixels.")
    height: int = attribute("In pixels.")
    background: str = attribute("`transparent`, or a hexadecimal colour.")


@strawberry.type(description="The public files of one frame of a reference sheet.")
class ReferenceFrame:
    index: int = attribute("The frame's index.")
    image_url: str = attribute("The PNG.")
    actions_url: str = attribute("The log of the operations that drew it.")


@strawberry.type(description="The correct drawing of an asset variant.")
class ReferenceSheet:
    frames: list[int] = attribute("The published frame indices, ascending. A sprite is frame 0.")
    files: list[ReferenceFrame] = attribute(
        "Empty where the bucket's public URL is not configured."
    )


def _from_profile(name: str, description: str) -> Any:
    def read(version: Row) -> Source[Any]:
        return Computed(attrgetter(name), [version.profile])

    return sql_field(description, cost=5)(read)


@strawberry.type(description="How far reviewers agree on one checklist point.")
class ItemAgreement:
    id: str = attribute("The checklist point, as a review's verdicts name it.", name="verdictId")
    title: str = attribute("For people.")
    run_count: int = attribute("Runs with two reviews or more.")
    disputed_run_count: int = attribute("Those of them whose reviews differ on this point.")
    agreement: float | None = attribute(
        "The share of pairs of reviewers who agree, averaged over runs. Null with no such run."
    )


@strawberry.type(description="One way to pose a case version, with a leaderboard of its own.")
class Variant(TableType):
    table = catalog.Variant

    slug: str = column("slug", "Unique in the version.")
    name: str = column("name", "For people.")
    description: str | None = column("description", "What sets it apart.")
    total_weight: float = column("total_weight", "The weight of all scored points. 0 with none.")
    proofs: list[Proof] = column("proofs", "The case's proofs, then the variant's own.")

    @sql_field("The version that declares it.")
    def case_version(
        variant: Row,
    ) -> Source[Annotated["CaseVersion", strawberry.lazy("resolvers.types.catalog")]]:
        return related(catalog.CaseVersion, slug=variant.case_slug, version=variant.case_version)

    @sql_field("What a review rates: the case's common domains, then the variant's own.", cost=20)
    def domains(variant: Row) -> Source[list[Domain]]:
        return Computed(attrgetter("domains"), [variant.rubric])

    @sql_field(
        "What a review gives verdicts on: the case's items, then the variant's own.", cost=20
    )
    def checklist(variant: Row) -> Source[list[ReviewItem]]:
        return Computed(attrgetter("checklist"), [variant.rubric])

    @sql_field("The URL of the correct build. Null if none is recorded for this environment.")
    def reference_build(variant: Row) -> Source[str | None]:
        return Value(lookup(catalog.ReferenceBuild, "url", **_identity(variant)))

    @sql_field("The correct drawing of an asset variant. Null if none is published.")
    def reference_sheet(variant: Row, links: Links) -> Source[ReferenceSheet | None]:
        def describe(frames: tuple[int, ...], *identity: str) -> dict[str, object]:
            base = f"{links.snapshot}/{reference_frames_prefix(*identity)}"
            files = [
                {
                    "index": n,
                    "image_url": f"{base}{n}.png",
                    "actions_url": f"{base}{n}.actions.json",
                }
                for n in frames
            ]
            return {"frames": frames, "files": files if links.snapshot else []}

        sheet = related(catalog.ReferenceSheet, **_identity(variant))
        inputs = [sheet.row[name] for name in ("frames", "slug", "version", "variant")]
        return Computed(describe, inputs, over=sheet)

    @sql_field("How models rank on it.")
    def leaderboard(variant: Row) -> Source[LazyLeaderboard]:
        return Nested(variant)

    @python_field("Agreement between reviewers by checklist point, to find unclear ones.", cost=200)
    def agreement(self, info: Info) -> list[ItemAgreement]:
        find = partial(info.context.read, comparison.find_item_agreement)
        rows: list[ItemAgreement] = for_all_siblings(self, info, find)
        return rows


def _identity(variant: Row) -> dict[str, Any]:
    return {"slug": variant.case_slug, "version": variant.case_version, "variant": variant.slug}


@strawberry.type(description="One version of a test case.")
class CaseVersion(TableType):
    table = catalog.CaseVersion

    slug: str = column("slug", "The case's slug.")
    version: str = column("version", "The name of its folder, such as `v1.1.0`.")
    folder_name: str = column(
        "folder_name", "The name of the case's folder, in lower case. It may stand for the slug."
    )
    name: str = _from_profile("name", "The case's name in this version.")
    summary: str | None = _from_profile("summary", "One sentence.")
    description: str | None = _from_profile("description", "Markdown.")
    changelog: str | None = _from_profile("changelog", "Markdown.")
    difficulty: str | None = _from_profile("difficulty", "As the manifest says.")
    tags: list[str] = _from_profile("tags", "As the manifest says.")
    experimental: bool = _from_profile("experimental", "Whether its authors still try it out.")
    asset_kind: str | None = _from_profile("asset_kind", "Such as `sprite`. Null for code cases.")
    canvas: Canvas | None = _from_profile("canvas", "Null but for drawn assets.")
    sequences: list[Sequence] = _from_profile("sequences", "A sprite sheet's animations.")
    errata: list[Erratum] = _from_profile("errata", "Its known faults.")

    @sql_field("The manifest's `type`, such as `end-to-end` or `asset-generation`.")
    def test_type(version: Row) -> Source[str]:
        return Computed(str, [version.test_type])

    @sql_field("In the manifest's order. The first is the default.")
    def variants(version: Row) -> Source[list[Variant]]:
        return related(
            catalog.Variant, "position", case_slug=version.slug, case_version=version.version
        )


@strawberry.type(description="A task that models are given.")
class TestCase(TableType):
    table = catalog.Case

    slug: str = column("slug", "Its identity, which may differ from its folder's name.")
    name: str = column("name", "The newest version's name.")

    @sql_field("Newest first, by number: v1.10.0 is newer than v1.9.0.")
    def versions(case: Row) -> Source[list[CaseVersion]]:
        return related(catalog.CaseVersion, "-order_key", "version", slug=case.slug)


@strawberry.type
class CatalogQueries:
    @sql_field("Every ingested case, by slug.")
    def test_cases(_: Any) -> Source[list[TestCase]]:
        return related(catalog.Case, "slug")

    @sql_field("One case, by its slug or folder in any letter case. Null if it is not ingested.")
    def test_case(_: Any, slug: str) -> Source[TestCase | None]:
        return related(catalog.Case, slug=case_called(slug))
