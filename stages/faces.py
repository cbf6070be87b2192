from pathlib import Path

from stages.command import Params, run
from vitdd import paths
from vitdd.data.store import open_store
from vitdd.faces.extract import extract_faces
from vitdd.faces.packs import detector_model
from vitdd.files import atomic


def main(params: Params) -> None:
    """Find and crop the driver's face in each frame."""
    config, model = params.faces, detector_model(params.faces)
    frames = open_store(paths.FRAMES)
    extract_faces(
        Path(params.ingest.data), frames, paths.FACES, config, model, params.ingest_faces.size, config.min_found
    )
    # Export embeds the detector that made these crops.
    with atomic(paths.DETECTOR) as partial:
        partial.write_bytes(model)


if __name__ == "__main__":
    run(main)
