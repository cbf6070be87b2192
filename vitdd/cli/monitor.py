import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vitdd.base.errors import UserError
from vitdd.base.text import safe
from vitdd.cli import options
from vitdd.cli.text import RETRAIN, SYNTHETIC
from vitdd.runtime.policy import Alert, Policy

if TYPE_CHECKING:
    from vitdd.faces.detectors import Detector

SECONDS = "SECONDS"


def monitor(
    source: Annotated[str, Argument(metavar="VIDEO|CAMERA", help="A file, or a camera such as 0.")],
    out: Annotated[Path, Option(help="Where the trip's files go.", metavar="DIR")],
    model: options.Model = None,
    levels: Annotated[str, Option(help="When each alert level starts.", metavar="S,S,...")] = "3,5,11",
    window: Annotated[
        float, Option(help="Short distractions add up over this time.", metavar=SECONDS)
    ] = Policy.window_s,
    window_total: Annotated[float, Option(help="Their total that alerts.", metavar=SECONDS)] = Policy.window_total_s,
    camera_after: Annotated[float, Option(help="When unjudged frames alert.", metavar=SECONDS)] = Policy.camera_s,
    smoothing: Annotated[float, Option(help="The filter's time constant.", metavar=SECONDS)] = Policy.smoothing_s,
    classes: Annotated[str | None, Option(help="Classes that count. Default: all but safe.", metavar="A,B,...")] = None,
    annotate: Annotated[bool, Option("--annotate", help="Also write annotated.mp4.")] = False,
    blur_faces: Annotated[bool, Option("--blur-faces", help="Hide faces in the video and the trip page.")] = False,
    detector: Annotated[
        Path | None, Option(help="For blurring. Default: the one in vitdd.onnx.", metavar="FILE")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another source's trip in DIR.")] = False,
    emotion: options.Emotion = False,
    gpu: options.Gpu = False,
) -> None:
    """Raise timed alerts on footage. Ctrl-C stops it and keeps what was analysed."""
    from tqdm import tqdm

    from vitdd.media.video import Video
    from vitdd.trip.monitor import Monitor, refuse_overwrite

    try:
        levels_s = [float(seconds) for seconds in levels.split(",")]
    except ValueError:
        raise UserError(f"--levels is {levels!r}. Give seconds with commas between them, as in 3,5,11.") from None
    counted = None if classes is None else [name.strip() for name in classes.split(",")]
    policy = Policy(levels_s, window, window_total, camera_after, smoothing, distracting=counted)
    predictor = options.open_predictor(model, emotion, gpu)
    trip = Monitor(predictor, policy, annotate, _blur_detector(predictor.path, detector) if blur_faces else None)
    video = Video(source)
    refuse_overwrite(video, out, overwrite)
    if predictor.card.data.synthetic:
        print(SYNTHETIC, file=sys.stderr)

    def stop(*_: object) -> None:
        video.stopped = True
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C gives up at once.

    def announce(alert: Alert) -> None:
        line = safe(f"{alert.time_s:8.1f} s  level {alert.level}  {alert.kind}")
        tqdm.write(f"{line} (repeated)" if alert.rule == "repeated" else line)
        sys.stdout.flush()

    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, stop)
    summary = trip.run(video, out, announce)
    print(
        f"{summary['duration_s']:.1f} s analysed: {summary['alerts']} alerts, {summary['distracted_s']:.1f} s "
        f"distracted, {summary['unjudged_s']:.1f} s not judged. See {out / 'trip.html'}"
    )
    if (unfamiliar := summary["seconds"].get("unfamiliar", 0)) >= min(1, summary["duration_s"] / 2):
        print(f"{unfamiliar:.1f} s were {RETRAIN}.", file=sys.stderr)
    if summary["problem"]:
        print(f"Not all of the footage was analysed: {summary['problem']}. The rest is kept.", file=sys.stderr)


def _blur_detector(model: Path, file: Path | None) -> "Detector":
    from vitdd.faces.detectors import create_detector
    from vitdd.runtime.model_file import ModelFile

    if file:
        return create_detector(file.read_bytes(), 480, 0.3)
    for candidate in (model, model.with_name("vitdd.onnx")):
        if candidate.exists() and (detector := ModelFile(candidate).one_core.detector):
            return detector
    raise UserError("--blur-faces needs a face detector. Keep vitdd.onnx beside the model, or give --detector FILE.")
