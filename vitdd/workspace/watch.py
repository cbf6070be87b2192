"""Switching the inventory stage between two ways of running.

Users' files can change at any time, so it then runs on every `dvc repro`. The demo's change only when DVC draws
them again, so there it rests. DVC takes no `${...}` for this switch, so it is written into dvc.yaml.
"""

import re

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.files import write_text
from vitdd.workspace.documents import load_document
from vitdd.workspace.params import Params
from vitdd.workspace.pipeline import stages


def needs_watching(params: Params) -> bool:
    """Whether any input of the inventory is the user's own."""
    inputs = filter(None, map(paths.optional, params.inventoried().values()))
    return any(not path.is_relative_to(paths.DEMO) for path in inputs)


def set_watch(params: Params) -> None:
    """dvc.yaml is touched only when the answer changes."""
    wanted = needs_watching(params)
    if "inventory" not in stages() or stages()["inventory"].always_runs == wanted:
        return
    text = paths.PIPELINE.read_text(encoding="utf-8-sig")
    stage = load_document(paths.PIPELINE)["stages"]["inventory"]
    if "always_changed" not in stage:
        raise UserError(f"{paths.PIPELINE} has lost the inventory's always_changed. Run `vitdd init .` to restore it.")
    line, _ = stage.lc.key("always_changed")
    lines = text.splitlines(keepends=True)
    lines[line] = re.sub(r"(always_changed: *)\w+", rf"\g<1>{str(wanted).lower()}", lines[line])
    write_text(paths.PIPELINE, "".join(lines))
    print(f"{paths.PIPELINE}: the inventory stage now " + ("checks your files at each run." if wanted else "rests."))
