"""The names of models: what models.toml declares, and which ids look like one model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class ModelSpec:
    """A run that is reported under one of the `aliases` counts as a run of `id`."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()


def find_lookalikes(model_ids: Iterable[str]) -> list[list[str]]:
    """Group the ids that differ only in letter case or in a prefix, such as a router's.

    An id ends in `maker/model`, and whatever comes before that is a router's prefix. An id with no
    slash is like each id that ends in it. The shortest id of a group comes first.
    """
    by_ending = defaultdict(list)
    for model_id in model_ids:
        by_ending[tuple(model_id.casefold().split("/")[-2:])].append(model_id)
    prefixed = {ending[1:] for ending in by_ending}
    groups = (
        sorted(ids + by_ending.get(ending[1:], []), key=lambda each: (len(each), each))
        for ending, ids in by_ending.items()
        if ending not in prefixed
    )
    return sorted(group for group in groups if len(group) > 1)
