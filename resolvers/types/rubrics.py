"""The parts of a case version's manifest, such as domains, checklist items and errata."""

import strawberry

from resolvers.engine.fields import attribute


@strawberry.type(description="A part of a case that is rated on its own, such as a game mode.")
class Domain:
    id: str = attribute("Names the domain in a review's ratings.")
    name: str = attribute("For people.")
    description: str | None = attribute("What the rating is about.")


@strawberry.type(description="One thing that takes a verdict: a whole item, or a sub-item.")
class ReviewPoint:
    id: str = attribute("The verdict id.")
    title: str = attribute("For people.")
    text: str | None = attribute("What to check, where the point says more than its item.")
    weight: float = attribute("What a pass earns.")
    scored: bool = attribute("False once an erratum took it out of the score. It is still judged.")
    proof: str | None = attribute("The id of the proof that shows it, if any.")


@strawberry.type(description="An item of a checklist, or under format 2 a category.")
class ReviewItem:
    id: str = attribute("Unique in the checklist.")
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
    id: str = attribute("Unique in the variant.")
    name: str = attribute("For people.")


@strawberry.type(description="A known fault of a case version.")
class Erratum:
    id: str = attribute("Unique in the version.")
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
