"""Sparing a command the search of torch's objects for garbage, which takes over a second."""

import atexit
import gc
import os
import sys


def pause() -> None:
    """Call it before the heavy imports."""
    gc.disable()


def resume() -> None:
    """What has been imported is never searched, not even at exit."""
    gc.freeze()
    gc.enable()
    atexit.register(_close_errors)


def _close_errors() -> None:
    """Triton would list its frozen objects as leaks. The command's own messages and tracebacks are out by now."""
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
