from pathlib import Path

from stages.command import Params, run
from vitdd import paths
from vitdd.data.emotions import read_emotions
from vitdd.data.ingest import ingest
from vitdd.data.listing import Listing
from vitdd.data.tree import Tree
from vitdd.labels import EMOTIONS


def main(params: Params) -> None:
    """Decode the emotion data set into a manifest and a packed store."""
    config = params.ingest_faces
    root = paths.optional(config.data)
    listing = read_emotions(Tree(root), config.label_order) if root else Listing("none", list(EMOTIONS))
    ingest(Path(config.data), listing, paths.EMOTION_FACES, (config.size, config.size), config.max_skipped, "emotion")


if __name__ == "__main__":
    run(main)
