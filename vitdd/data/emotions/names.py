"""How data sets name and number the emotions."""

from vitdd.data.tables import plain
from vitdd.labels import EMOTIONS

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
    return _NAMES.get(plain(text))


def by_number(text: str, order: str) -> str | None:
    return ORDERS[order].get(int(text)) if text.isdecimal() else None
