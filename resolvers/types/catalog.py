"""Cases, their versions and their variants."""

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import strawberry

from models.config.links import Links, reference_frames_prefix
from models.reviews import comparison
from models.tables import catalog
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, column, python_field, sql_field
from resolvers.engine.nodes import TableType, key_of
from resolvers.engine.sources import Computed, Nested, Row, Source, Value, lookup, related
from resolvers.types import rubrics

if TYPE_CHECKING:
    from resolvers.types.boards import Leaderboard

LazyLeaderboard = Annotated["Leaderboard", strawberry.lazy("resolvers.types.boards")]


def _from_profile(name: str, description: str) -> Any:
    def read(version: Row) -> Source[Any]:
        return Computed(attrgetter(name), [version.profile])

    return sql_field(description, cost=5)(read)


@strawberry.type(description="How far reviewers agree on one checklist point.")
class ItemAgreement:
    id: str = attribute("The verdict id.")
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
    proofs: list[rubrics.Proof] = column("proofs", "The case's proofs, then the variant's own.")

    @sql_field("The version that declares it.")
    def case_version(
        variant: Row,
    ) -> Source[Annotated["CaseVersion", strawberry.lazy("resolvers.types.catalog")]]:
        return related(catalog.CaseVersion, slug=variant.case_slug, version=variant.case_version)

    @sql_field("What a review rates: the case's common domains, then the variant's own.", cost=20)
    def domains(variant: Row) -> Source[list[rubrics.Domain]]:
        return Computed(attrgetter("domains"), [variant.rubric])

    @sql_field(
        "What a review gives verdicts on: the case's items, then the variant's own.", cost=20
    )
    def checklist(variant: Row) -> Source[list[rubrics.ReviewItem]]:
        return Computed(attrgetter("checklist"), [variant.rubric])

    @sql_field("The URL of the correct build. Null if none is recorded for this environment.")
    def reference_build(variant: Row) -> Source[str | None]:
        return Value(lookup(catalog.ReferenceBuild, "url", **_identity(variant)))

    @sql_field("The correct drawing of an asset variant. Null if none is published.")
    def reference_sheet(variant: Row, links: Links) -> Source[rubrics.ReferenceSheet | None]:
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

    @python_field(
        "Agreement between reviewers by checklist point, to find unclear ones.",
        cost=20_000,
    )
    def agreement(self, info: Info) -> list[ItemAgreement]:
        rows: list[Any] = info.context.read(comparison.find_item_agreement, key_of(self))
        return rows


def _identity(variant: Row) -> dict[str, Any]:
    return {"slug": variant.case_slug, "version": variant.case_version, "variant": variant.slug}


@strawberry.type(description="One version of a test case.")
class CaseVersion(TableType):
    table = catalog.CaseVersion

    slug: str = column("slug", "The case's slug.")
    version: str = column("version", "The name of its folder, such as `v1.1.0`.")
    name: str = _from_profile("name", "The case's name in this version.")
    summary: str | None = _from_profile("summary", "One sentence.")
    description: str | None = _from_profile("description", "Markdown.")
    changelog: str | None = _from_profile("changelog", "Markdown.")
    difficulty: str | None = _from_profile("difficulty", "As the manifest says.")
    tags: list[str] = _from_profile("tags", "As the manifest says.")
    experimental: bool = _from_profile("experimental", "Whether its authors still try it out.")
    asset_kind: str | None = _from_profile("asset_kind", "Such as `sprite`. Null for code cases.")
    canvas: rubrics.Canvas | None = _from_profile("canvas", "Null but for drawn assets.")
    sequences: list[rubrics.Sequence] = _from_profile("sequences", "A sprite sheet's animations.")
    errata: list[rubrics.Erratum] = _from_profile("errata", "Its known faults.")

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

    @sql_field("One case. Null if it is not ingested.")
    def test_case(_: Any, slug: str) -> Source[TestCase | None]:
        return related(catalog.Case, slug=slug)
