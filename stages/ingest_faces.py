from pathlib import Path

from stages.command import Params, run
from vitdd.base import paths
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions import read_emotions
from vitdd.ingest.pack import ingest
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing


def main(params: Params) -> None:
    """Decode the emotion data set into a manifest and a packed store."""
    config = params.ingest_faces
    root = paths.optional(config.data)
    listing = read_emotions(Tree(root), config.label_order) if root else Listing("none", list(EMOTIONS))
    ingest(Path(config.data), listing, paths.EMOTION_FACES, (config.size, config.size), config.max_skipped, "emotion")


if __name__ == "__main__":
    run(main)
