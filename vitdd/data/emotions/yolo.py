"""AffectNet as repackaged for YOLO: a label file for each image, and the names in data.yaml."""

import posixpath

from ruamel.yaml import YAML, YAMLError

from vitdd.data.emotions.names import by_name
from vitdd.data.listing import Listing
from vitdd.data.tables import read_text
from vitdd.data.tree import Tree, split_of
from vitdd.errors import UserError
from vitdd.labels import EMOTIONS


def read(tree: Tree) -> Listing | None:
    if not (table := tree.one(r"data\.yaml")):
        return None
    try:
        names = YAML(typ="safe").load(read_text(tree.root / table))["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        emotions = {str(number): by_name(str(name)) for number, name in pairs}
    except (YAMLError, KeyError, TypeError):
        raise UserError(f"{tree.root / table} has no readable `names`. List the classes there.") from None
    if not any(emotions.values()):
        return None
    listing = Listing("affectnet-yolo", list(EMOTIONS))
    # The images are face crops already, so the boxes are not needed.
    for image in tree.matching(r"images/([^/]+)\.\w+"):
        label = tree.root / posixpath.dirname(posixpath.dirname(image.string)) / "labels" / f"{image[1]}.txt"
        lines = read_text(label).splitlines() if label.is_file() else []
        found = {emotions.get(line.split()[0]) for line in lines if line.strip()}
        if len(found) != 1 or (emotion := found.pop()) is None:
            listing.skip(image.string, f"{label.name} is missing or does not name one emotion")
        elif emotion in EMOTIONS:
            listing.add(image.string, emotion, split=split_of(image.string))
    return listing
