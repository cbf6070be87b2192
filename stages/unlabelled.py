from dataclasses import replace
from pathlib import Path

from stages.command import Params, code_digest, run
from vitdd.base import paths
from vitdd.faces.place import Place
from vitdd.ingest.faces import Search, extract_faces
from vitdd.ingest.pack import ingest
from vitdd.ingest.tree import Tree
from vitdd.ingest.unlabelled import read_unlabelled
from vitdd.store.listing import UNLABELLED, Listing
from vitdd.store.pixels import open_store


def main(params: Params) -> None:
    """Pack the frames that have no labels, and their faces."""
    root, out = Path(params.unlabelled.data), paths.UNLABELLED
    listing = Listing(UNLABELLED, [])
    if paths.optional(params.unlabelled.data):
        listing = read_unlabelled(Tree(root), open_store(paths.FRAMES).table["driver"].drop_nulls().unique())
    ingest(root, listing, out / "frames", params.ingest.size, params.ingest.max_skipped, "activity")

    # Faces are chosen as in the labelled frames, and there may be none.
    config, place = replace(params.faces, min_found=0), Place(**open_store(paths.FACES).info["place"])
    search = Search(config, paths.DETECTOR.read_bytes(), params.ingest_faces.size, code_digest("unlabelled"), place)
    extract_faces(root, open_store(out / "frames"), out / "faces", search)


if __name__ == "__main__":
    run(main)
