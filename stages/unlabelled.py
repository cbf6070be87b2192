from pathlib import Path

from stages.command import Params, run
from vitdd import paths
from vitdd.data.ingest import ingest
from vitdd.data.listing import Listing
from vitdd.data.store import open_store
from vitdd.data.tree import Tree
from vitdd.faces.extract import extract_faces


def main(params: Params) -> None:
    """Pack the frames that have no labels, and their faces."""
    root, out = Path(params.unlabelled.data), paths.UNLABELLED
    listing = Listing("unlabelled", [])
    for path in Tree(root).images if paths.optional(params.unlabelled.data) else ():
        listing.add(path, "")
    ingest(root, listing, out / "frames", params.ingest.size, params.ingest.max_skipped, "activity")
    model = paths.DETECTOR.read_bytes()
    extract_faces(root, open_store(out / "frames"), out / "faces", params.faces, model, params.ingest_faces.size, 0)


if __name__ == "__main__":
    run(main)
