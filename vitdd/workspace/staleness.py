"""Telling a user who reads an artifact that it is not what params.yaml now describes.

It compares dvc.lock with params.yaml and with itself, which is far quicker than asking DVC.
"""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.files import write_text
from vitdd.base.text import safe
from vitdd.base.yaml_files import read_yaml, value_at
from vitdd.workspace.pipeline import is_outdated, overlap
from vitdd.workspace.template import TEMPLATE, UPGRADE, in_workspace


def warn_if_stale(artifact: Path) -> None:
    """Print one line, if this is one of the workspace's artifacts and there is something to say."""
    if not (in_workspace() and paths.LOCK.exists() and artifact.resolve().is_relative_to(paths.ARTIFACTS.resolve())):
        return
    relative = paths.ARTIFACTS / artifact.resolve().relative_to(paths.ARTIFACTS.resolve())
    # Parsing these would double the time of a prediction, so a clean verdict is remembered.
    sources = (paths.PARAMS, paths.PIPELINE, paths.LOCK, TEMPLATE / paths.PIPELINE)
    state = hashlib.sha256(b"".join([bytes(relative), *(source.read_bytes() for source in sources)])).hexdigest()
    memory = paths.scratch() / f"fresh-{relative.name}"
    if memory.exists() and memory.read_text() == state:
        return
    if message := _verdict(relative):
        print("Warning:", safe(message), file=sys.stderr)
    else:
        with suppress(OSError):  # The workspace may be read-only.
            write_text(memory, state)


def _verdict(artifact: Path) -> str | None:
    try:
        if is_outdated():
            return UPGRADE
        reason = _reason(artifact.as_posix(), read_yaml(paths.LOCK)["stages"], read_yaml(paths.PARAMS))
    except UserError as error:
        return f"{artifact} may be stale: {error}"
    return reason and f"{artifact} is stale: {reason} since it was built. Run `dvc repro`."


def _reason(artifact: str, lock: dict[str, Any], params: dict[str, Any]) -> str | None:
    """What has changed, in the stage that built the artifact or in one before it."""
    # Runs that were removed stay in the lock, and the inventory only repeats other stages' settings.
    built = {name: stage for name, stage in lock.items() if "@" not in name and name != "inventory"}
    hashes = {out["path"]: out.get("md5") for stage in built.values() for out in stage.get("outs", ())}
    wanted, upstream = [artifact], {}
    while wanted:
        path = wanted.pop()
        for name, stage in built.items():
            if name not in upstream and any(overlap(path, out["path"]) for out in stage.get("outs", ())):
                upstream[name] = stage
                wanted += [dep["path"] for dep in stage.get("deps", ())]

    changed = []
    for stage in upstream.values():
        for key, then in stage.get("params", {}).get(str(paths.PARAMS), {}).items():
            changed += _changed_keys(key, then, value_at(params, key))
    if changed:
        # The data is what a person most needs to hear about.
        return f"{'ingest.data' if 'ingest.data' in changed else min(changed)} has changed"
    for stage in upstream.values():
        for dep in stage.get("deps", ()):
            if hashes.get(dep["path"], dep.get("md5")) != dep.get("md5"):
                return f"{dep['path']} has changed"
    return None


def _changed_keys(key: str, then: Any, now: Any) -> list[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        return [name for part in then | now for name in _changed_keys(f"{key}.{part}", then.get(part), now.get(part))]
    return [] if then == now else [key]
