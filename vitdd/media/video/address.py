"""Where footage comes from, and opening it. A password in a URL gets no further than this file."""

import os
import re
import stat
import sys
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import av

from vitdd.base.errors import UserError
from vitdd.media.folders import IMAGES, printable, suffix

Kind = Literal["file", "camera", "stream", "pipe"]

CAMERAS = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}"), "win32": ("dshow", "{}")}
# AVFoundation asks for 29.97 frames a second unless it is told a rate, and cameras refuse that.
MAC_RATES = ("30", "25", "15", "60")
SCHEMES = ("rtsp", "rtsps", "http", "https")
PROTOCOLS = {"file": "file", "pipe": "file,pipe", "stream": "http,https,tcp,tls,rtp,udp"}
TIMEOUT_S = 5
# FFmpeg gives a raw stream this rate if it states none. No camera has it, so it shows that the rate is unknown.
NO_RATE = 997

REMEDIES = {
    "file": "An MP4 cut off before its index needs repair first.",
    "camera": "Check that it is connected and free.",
    "stream": "Check the address and the password, and that the server is running.",
    "pipe": "Send a format that can be streamed, such as MPEG-TS or Matroska.",
}

# Options are given before the format is known, and most formats use only some.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


@dataclass(frozen=True)
class Address:
    """`name` is safe to print and to store."""

    kind: Kind
    name: str
    location: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """A file, `-`, a camera's number or device, or a URL."""
        if text == "-":
            if os.isatty(0):
                raise UserError("Standard input is a terminal. Pipe a video into the command.")
            return cls("pipe", "standard input", "pipe:0")
        if os.path.isfile(text):
            if suffix(text) in IMAGES - {".gif"}:
                raise UserError(f"{text} is an image. Use `vitdd predict` for it.")
            return cls("file", printable(text), f"file:{text}")
        if os.path.exists(text) and stat.S_ISFIFO(os.stat(text).st_mode):
            return cls("pipe", printable(text), f"file:{text}")
        if text.isdecimal() or text.startswith(("/dev/video", "/dev/v4l/", "video=")):
            return cls("camera", printable(text), text)
        scheme, _, rest = text.partition("://")
        if rest and scheme.lower() in SCHEMES:
            return cls("stream", f"{scheme.lower()}://{_host(rest)}", f"{scheme.lower()}://{rest}")
        may_hold_password = rest or re.search(":.*[@=]", text)
        raise UserError(
            f"{'That address' if may_hold_password else text} is not a file. "
            "Give a video, a folder, a camera's number such as 0, an RTSP or HTTP URL, or - for standard input."
        )

    @property
    def path(self) -> Path:
        """Of a file."""
        return Path(self.location.removeprefix("file:"))

    def open(self) -> Any:
        """An av.InputContainer."""
        try:
            return self._open_camera() if self.kind == "camera" else self._open_data()
        except av.FFmpegError as error:  # Its own text holds the whole URL.
            raise UserError(f"Cannot open {self.name} as video ({error.strerror}). {REMEDIES[self.kind]}") from None

    def _open_data(self) -> Any:
        # With its list of protocols, a playlist in disguise cannot make FFmpeg fetch or read anything else.
        options = {"framerate": str(NO_RATE), "protocol_whitelist": PROTOCOLS[self.kind]}
        if self.kind == "file":
            options["fflags"] = "+sortdts"  # AVI is then read by its index, so that damage moves no later frame.
        else:
            options["analyzeduration"] = "1000000"  # In microseconds. FFmpeg's usual 5 s would delay the first alert.
            options["rtsp_flags"] = "prefer_tcp"  # It loses no packets.
        return av.open(self.location, container_options=options, timeout=TIMEOUT_S if self.kind == "stream" else None)

    def _open_camera(self) -> Any:
        driver, pattern = CAMERAS[sys.platform]
        device = pattern.format(self.location) if self.location.isdecimal() else self.location
        if driver != "avfoundation":
            return av.open(device, format=driver)
        for rate in MAC_RATES[:-1]:
            try:
                return av.open(device, format=driver, container_options={"framerate": rate})
            except av.FFmpegError:
                continue
        return av.open(device, format=driver, container_options={"framerate": MAC_RATES[-1]})


def _host(rest: str) -> str:
    """Cameras take passwords in the path and the query too, so only the host is shown, and only if it is certain."""
    authority = re.split("[/?#]", rest)[0]
    is_certain = "@" not in rest.removeprefix(authority)
    host = authority.rpartition("@")[2]
    return host if is_certain and re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", host) else "..."
