"""Making small videos, and following them."""

import json
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import polars as pl
from PIL import Image

from vitdd import Policy
from vitdd.media.video.footage import find_footage
from vitdd.trip.follow import Follower


def record(path, *plans, fps=10, start=0, noise=0, format=None, options=None, turn=None, tags=None, **codec):
    """Each plan, a list of (picture, seconds), is one video stream."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", format=format) as file:
        file.metadata.update(tags or {})
        options = {"preset": "ultrafast", "crf": "18", "g": str(fps)} | (options or {})
        streams = [file.add_stream("h264", fps, options) for _ in plans]
        for stream, plan in zip(streams, plans, strict=True):
            stream.codec_context.width, stream.codec_context.height = plan[0][0].size
            for key, value in codec.items():
                setattr(stream.codec_context, key, value)
            if turn:
                stream.set_display_rotation(*turn)
        pictures = [[picture for picture, seconds in plan for _ in range(round(seconds * fps))] for plan in plans]
        for number, row in enumerate(zip(*pictures, strict=True), start * fps):
            for stream, picture in zip(streams, row, strict=True):
                frame = av.VideoFrame.from_image(noisy(picture, noise, rng) if noise else picture)
                frame.pts, frame.time_base = number, Fraction(1, fps)
                file.mux(stream.encode(frame))
        for stream in streams:
            file.mux(stream.encode())
    return path


def noisy(picture, sigma, rng):
    grain = rng.normal(0, sigma, (picture.height, picture.width, 1))
    return Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))


def zero_frames(path, first, last):
    with av.open(str(path)) as file:
        places = [packet.pos for packet in file.demux(video=0) if packet.size]
    data = bytearray(path.read_bytes())
    data[places[first] : places[last]] = bytes(places[last] - places[first])
    path.write_bytes(data)
    return path


def follow(predictor, source, out, recorded_fps=None, **settings):
    """As `vitdd monitor` on one trip, without a new process."""
    (footage,) = find_footage([str(source)], predictor.strangeness, recorded_fps).trips
    Follower(predictor, Policy(), **settings).follow(footage, out, lambda _: None)
    return read_trip(out)


def read_trip(out):
    summary, events = json.loads((out / "summary.json").read_text()), json.loads((out / "events.json").read_text())
    return SimpleNamespace(
        **summary | {"alerts": [(round(a["time_s"], 1), a["kind"]) for e in events["events"] for a in e["alerts"]]},
        events=[(e["kind"], round(e["start_s"], 1), round(e["end_s"], 1)) for e in events["events"]],
        rows=pl.read_parquet(out / "frames.parquet"),
    )
