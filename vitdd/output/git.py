"""Keeping faces out of git."""

import re
import shutil
import subprocess
from pathlib import Path

from vitdd.base.errors import UserError
from vitdd.base.files import partial_path


def git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """It does not raise when git fails; read `returncode`."""
    return subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True, text=True)


def would_add(path: Path) -> bool:
    """Whether `path` lies in a git work tree that does not ignore it."""
    path = path.parent.resolve() / path.name
    return bool(shutil.which("git")) and git(path.parent, "check-ignore", "-q", "--", f"./{path.name}").returncode == 1


def refuse_unignored(path: Path) -> None:
    """`dvc exp run` commits every input that lies in the repository and is not ignored."""
    if Path.cwd().resolve().is_relative_to(path.resolve()):
        raise UserError(f"{path} contains this workspace. Give a folder that holds only the data.")
    top = git(Path.cwd(), "rev-parse", "--show-toplevel").stdout.strip() if shutil.which("git") else ""
    if top and path.resolve().is_relative_to(top) and would_add(path.resolve()):
        raise UserError(
            f"{path} is inside the repository and git does not ignore it, so `dvc exp run` would commit it. "
            "Move it out or under data/, or add it to .gitignore."
        )


def keep_out_of_git(*files: Path) -> None:
    """Ignore files that are about to hold faces, and the partial files that a killed write leaves of them."""
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        names = [file, partial_path(file)]
        if any(map(would_add, names)):
            patterns = [re.sub(r"([][*?\\ ])", r"\\\1", path.name) for path in names]
            with (file.parent / ".gitignore").open("a", encoding="utf-8") as ignore:
                ignore.write("\n# Shows faces.\n" + "".join(f"/{pattern}\n" for pattern in patterns))
