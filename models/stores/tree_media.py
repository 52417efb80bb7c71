"""Lists a tree's media, by any path under which the run itself could open them."""

from models.common.enums import CaseType
from models.formats.builds import find_composed_names
from models.formats.media import Media, list_media
from models.formats.validation import Json
from models.stores.links import find_aliases
from models.stores.listing import Listing


def list_tree_media(
    record: Json, listing: Listing, test_type: CaseType | None
) -> tuple[Media, ...]:
    """List the media, where a link shows no file that would otherwise stay private."""
    aliases = find_aliases(listing)
    names = {alias: path for path in listing.shared for alias in aliases[path]}
    # A run that is public with an older listing must not gain files.
    if listing.version > 1:
        composed = find_composed_names([*listing.files, *names])
        names |= {usual: names.get(name, name) for name, usual in composed.items()}
    return tuple(list_media(record, listing.files, test_type, names))
