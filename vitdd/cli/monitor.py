import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vitdd.base.errors import UserError
from vitdd.cli import options
from vitdd.cli.text import SYNTHETIC
from vitdd.runtime.alerts.policy import Policy

if TYPE_CHECKING:
    from vitdd.faces.detectors import Detector

SECONDS = "SECONDS"
# With fewer frames than this, the time between two would be a gap.
MIN_FPS = 0.25


def monitor(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Videos or folders; or a camera such as 0, a URL, or -.")
    ],
    out: Annotated[Path, Option(help="Where the trip's files go.", metavar="DIR")],
    model: options.Model = None,
    sensitivity: options.Sensitivity = "normal",
    as_json: Annotated[bool, Option("--json", help="Print each alert as a line of JSON.")] = False,
    fps: Annotated[float | None, Option(help="Judge at most this many frames a second.", metavar="N")] = None,
    recorded_fps: Annotated[
        float | None, Option(help="The rate of a raw stream, which may not state one.", metavar="N")
    ] = None,
    levels: Annotated[str, Option(help="When each alert level starts.", metavar="S,S,...")] = "3,5,11",
    window: Annotated[
        float, Option(help="Short distractions add up over this time.", metavar=SECONDS)
    ] = Policy.window_s,
    window_total: Annotated[float, Option(help="Their total that alerts.", metavar=SECONDS)] = Policy.window_total_s,
    camera_after: Annotated[float, Option(help="When unjudged frames alert.", metavar=SECONDS)] = Policy.camera_s,
    smoothing: Annotated[float, Option(help="The filter's time constant.", metavar=SECONDS)] = Policy.smoothing_s,
    classes: options.Classes = None,
    annotate: Annotated[bool, Option("--annotate", help="Also write annotated.mp4.")] = False,
    blur_faces: Annotated[bool, Option("--blur-faces", help="Blur the video and the trip page's pictures.")] = False,
    detector: Annotated[
        Path | None, Option(help="For blurring. Default: the one in vitdd.onnx.", metavar="FILE")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the trip of other footage in DIR.")] = False,
    emotion: options.Emotion = False,
    gpu: options.Gpu = False,
) -> None:
    """Raise timed alerts on footage. Ctrl-C stops it and keeps what was analysed."""
    from vitdd.cli.trips import run_trips
    from vitdd.media.video.footage import find_footage
    from vitdd.trip.follow import Follower

    for name, rate in (("--fps", fps), ("--recorded-fps", recorded_fps)):
        if rate is not None and not MIN_FPS <= rate < math.inf:
            raise UserError(f"{name} is {rate}. Give at least {MIN_FPS} frames a second.")
    try:
        levels_s = [float(seconds) for seconds in levels.split(",")]
    except ValueError:
        raise UserError(f"--levels is {levels!r}. Give seconds with commas between them, as in 3,5,11.") from None
    timings = levels_s, window, window_total, camera_after, smoothing
    policy = Policy(*timings, distracting=options.counted(classes), sensitivity=sensitivity)

    predictor = options.open_predictor(model, emotion, gpu)
    policy.counted(predictor.classes)  # A wrong class is refused before any footage is opened.
    blur_detector = _blur_detector(predictor.path, detector) if blur_faces else None
    follower = Follower(predictor, policy, fps, annotate, blur_faces, blur_detector)
    found = find_footage(sources, predictor.strangeness, recorded_fps)
    if predictor.card.data.synthetic:
        print(SYNTHETIC, file=sys.stderr)
    run_trips(found, follower, out, overwrite, as_json)


def _blur_detector(model: Path, file: Path | None) -> Detector | None:
    from vitdd.faces.detectors import create_detector
    from vitdd.runtime.model_file import ModelFile

    if file:
        return create_detector(file.read_bytes(), 480, 0.3)
    for candidate in (model, model.with_name("vitdd.onnx")):
        if candidate.exists() and (detector := ModelFile(candidate).one_core.detector):
            return detector
    return None
