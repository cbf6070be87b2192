"""Getting the detector that params.yaml names."""

import io
import sys
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path

from vitdd.base.errors import UserError
from vitdd.base.files import atomic
from vitdd.base.paths import optional
from vitdd.faces.config import CASCADE, Faces
from vitdd.faces.detectors import CASCADE_MODEL

# insightface's own downloader has no time-out, and takes a half-unpacked folder for a pack.
RELEASES = "https://github.com/deepinsight/insightface/releases/download/model-zoo"


def detector_model(config: Faces) -> bytes:
    """What `create_detector` takes. A file outranks a pack."""
    if file := optional(config.detector_file):
        return file.read_bytes()
    return CASCADE_MODEL if config.detector == CASCADE else pack_detector(config.detector).read_bytes()


def pack_detector(pack: str) -> Path:
    """The pack's detector, which is downloaded on first use."""
    home = Path.home() / ".insightface"
    # A pack that insightface installed is used. Ours go elsewhere, since they hold the detector alone.
    ours = home / "detectors" / f"{pack}.onnx"
    for path in (*sorted((home / "models" / pack).rglob("*.onnx")), ours):
        if path.exists() and (path == ours or _is_detector(path.name)):
            return path
    url = f"{RELEASES}/{pack}.zip"
    print(f"Downloading {url} (weights for non-commercial research only)", file=sys.stderr)
    try:
        with (
            urllib.request.urlopen(url, timeout=30) as response,
            zipfile.ZipFile(io.BytesIO(response.read())) as archive,
        ):
            model = archive.read(next(name for name in archive.namelist() if _is_detector(Path(name).name)))
    except (OSError, HTTPException, zipfile.BadZipFile, StopIteration) as error:
        raise UserError(
            f"Could not download the face detector from {url} ({error}). Fetch it on a connected machine and pass "
            "the det_*.onnx inside to `vitdd use --detector`."
        ) from None
    with atomic(ours) as partial:
        partial.write_bytes(model)
    return ours


def _is_detector(name: str) -> bool:
    return name.startswith(("det_", "scrfd_")) and name.endswith(".onnx")
