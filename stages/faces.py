from pathlib import Path

from stages.command import Params, code_digest, run
from vitdd.base import paths
from vitdd.base.files import atomic
from vitdd.faces.packs import detector_model
from vitdd.ingest.faces import Search, extract_faces
from vitdd.store.pixels import open_store


def main(params: Params) -> None:
    """Find and crop the driver's face in each frame."""
    search = Search(params.faces, detector_model(params.faces), params.ingest_faces.size, code_digest("faces"))
    extract_faces(Path(params.ingest.data), open_store(paths.FRAMES), paths.FACES, search)
    # Export embeds the detector that made these crops.
    with atomic(paths.DETECTOR) as partial:
        partial.write_bytes(search.model)


if __name__ == "__main__":
    run(main)
