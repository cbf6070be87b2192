"""AffectNet as repackaged for YOLO: a label file for each image, and the names in data.yaml."""

import posixpath

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.base.yaml_files import read_yaml
from vitdd.ingest.emotions.names import add_face, by_name
from vitdd.ingest.label_tables import read_text
from vitdd.ingest.tree import Tree, split_of
from vitdd.store.listing import Listing


def read(tree: Tree) -> Listing | None:
    """A YOLO set of anything but emotions is not ours."""
    if not (table := tree.one(r"data\.yaml")):
        return None
    try:
        names = read_yaml(tree.root / table)["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        emotions = {str(number): by_name(str(name)) for number, name in pairs}
    except KeyError, TypeError:
        raise UserError(f"{tree.root / table} has no readable `names`. List the classes there.") from None
    if not any(emotions.values()):
        return None
    listing = Listing("affectnet-yolo", list(EMOTIONS))
    # The images are face crops already, so the boxes are not needed.
    for image in tree.matching(r"images/([^/]+)\.\w+"):
        label = tree.root / posixpath.dirname(posixpath.dirname(image.string)) / "labels" / f"{image[1]}.txt"
        lines = read_text(label).splitlines() if label.is_file() else []
        found = {emotions.get(line.split()[0]) for line in lines if line.strip()}
        emotion = found.pop() if len(found) == 1 else None
        unknown = f"{label.name} is missing or does not name one emotion"
        add_face(listing, image.string, emotion, split_of(image.string), unknown)
    return listing
