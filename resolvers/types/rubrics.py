"""What a case version declares."""

import strawberry

from resolvers.engine.fields import plain


@strawberry.type(description="A part of a case that is rated on its own, such as a game mode.")
class Domain:
    id: str = plain("Names the domain in a review's ratings.")
    name: str = plain("For people.")
    description: str | None = plain("What the rating is about.")


@strawberry.type(description="One thing that takes a verdict: a whole item, or a sub-item.")
class ReviewPoint:
    id: str = plain("The verdict id.")
    title: str = plain("For people.")
    text: str | None = plain("What to check, where the point says more than its item.")
    weight: float = plain("What a pass earns.")
    scored: bool = plain("False once an erratum took it out of the score. It is still judged.")
    proof: str | None = plain("The id of the proof that shows it, if any.")


@strawberry.type(description="An item of a checklist, or under format 2 a category.")
class ReviewItem:
    id: str = plain("Unique in the checklist.")
    title: str = plain("For people.")
    text: str | None = plain("What to check.")
    weight: float = plain("The sum of its points' weights, before errata.")
    verdict_ids: list[str] = plain("Its own id, or `<item id>.<sub-item id>` for each sub-item.")
    points: list[ReviewPoint] = plain("One for each verdict id.")
    domain: str | None = plain("The id of the domain that it belongs to, if any.")
    proof: str | None = plain("The id of the proof that shows it, if any.")
    sequences: list[str] = plain("The slugs of the sheet's sequences that show it.")
    frames: list[int] = plain("The sheet's frames that show it.")


@strawberry.type(description="A picture or video that a run is asked to leave of itself.")
class Proof:
    id: str = plain("Unique in the variant.")
    name: str = plain("For people.")


@strawberry.type(description="A known fault of a case version.")
class Erratum:
    id: str = plain("Unique in the version.")
    title: str = plain("For people.")
    body: str = plain("Markdown.")
    severity: str = plain("`info`, `minor` or `major`.")
    date: str | None = plain("When it was noted, if the author says.")
    affects_scoring: bool = plain("The author's advice. `excludeFromScore` is what changes scores.")
    resolved_in: str | None = plain("The version that mends it, if any.")
    variant: str | None = plain("The one variant that it concerns. Null for all.")
    review: str | None = plain("The item or verdict id that it concerns, if any.")
    exclude_from_score: bool = plain("Whether that item leaves both the earned and total weight.")


@strawberry.type(description="An animation of a sprite sheet.")
class Sequence:
    slug: str = plain("Unique in the version.")
    name: str = plain("For people.")
    frames: list[int] = plain("Frame indices, in playing order.")
    fps: float = plain("Frames a second.")


@strawberry.type(description="The size of a sprite, or of one frame of a sheet.")
class Canvas:
    width: int = plain("In pixels.")
    height: int = plain("In pixels.")
    background: str = plain("`transparent`, or a hexadecimal colour.")


@strawberry.type(description="The public files of one frame of a reference sheet.")
class ReferenceFrame:
    index: int = plain("The frame's index.")
    image_url: str = plain("The PNG.")
    actions_url: str = plain("The log of the operations that drew it.")


@strawberry.type(description="The correct drawing of an asset variant.")
class ReferenceSheet:
    frames: list[int] = plain("The published frame indices, ascending. A sprite is frame 0.")
    files: list[ReferenceFrame] = plain("Empty where the bucket's public URL is not configured.")
