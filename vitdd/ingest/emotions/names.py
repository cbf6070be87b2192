"""How data sets name and number the emotions."""

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.label_tables import plain
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

# AffectNet labels these too. AffectNet-7 leaves them out.
UNUSED = ("contempt", "none", "uncertain", "no_face")

ORDERS = {
    "affectnet": dict(enumerate(EMOTIONS + UNUSED)),
    "fer2013": dict(enumerate(("anger", "disgust", "fear", "happy", "sad", "surprise", "neutral"))),
    "raf-db": dict(enumerate(("surprise", "fear", "disgust", "happy", "sad", "anger", "neutral"), 1)),
}

_NAMES = {plain(name): name for name in EMOTIONS + UNUSED} | {
    "angry": "anger",
    "disgusted": "disgust",
    "fearful": "fear",
    "happiness": "happy",
    "sadness": "sad",
    "surprised": "surprise",
}


def by_name(text: str) -> str | None:
    """Our name for an emotion, used or not, however a data set spells it."""
    return _NAMES.get(plain(text))


def by_number(text: str, order: str) -> str | None:
    """The emotion with this number in one of ORDERS."""
    return ORDERS[order].get(int(text)) if text.isdecimal() else None


def name_labels(tree: Tree, labels: set[str], order: str | None) -> dict[str, str | None]:
    """The emotion for each folder name or label. Only RAF-DB counts from 1, so other numbers need an `order`."""
    numbers = {int(label) for label in labels if label.isdecimal()}
    if order is None and numbers == set(range(1, 8)):
        order = "raf-db"
    if order is None and numbers in (set(range(7)), set(range(8))):
        raise UserError(
            f"{tree.root} has emotions numbered from 0, which AffectNet (0 is neutral) and FER2013 (0 is anger) order "
            "differently. Pass --label-order, or set ingest_faces.label_order, to affectnet or fer2013."
        )
    return {label: by_name(label) or (by_number(label, order) if order else None) for label in labels}


def add_face(
    listing: Listing, path: str, emotion: str | None, split: str | None, unknown: str, box: list[float] | None = None
) -> None:
    """List a face, or say why not. `unknown` is the reason to give if it has no emotion."""
    if emotion is None:
        listing.skip(path, unknown)
    elif emotion in UNUSED:
        listing.leave_out(path, f"{emotion} is not among the teacher's seven emotions")
    else:
        listing.add(path, emotion, split=split, box=box)
