"""A DVC workspace for the installed package."""

import shutil
from pathlib import Path

from vitdd.errors import UserError
from vitdd.git import git
from vitdd.workspace.settings import PACKAGE, TEMPLATE, update_params
from vitdd.workspace.use import demo_settings

FILES = ("params.yaml", "dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore")


def create_workspace(folder: Path) -> None:
    """In an existing workspace, such as a clone, this only renews the links."""
    if not shutil.which("git"):
        raise UserError("DVC needs git, which is not on the PATH. Install git.")
    # DVC hashes the code through these links, so upgrading the package makes the affected stages stale.
    links = {folder / "vitdd": PACKAGE, folder / "stages": TEMPLATE / "stages"}
    existing = all(link.is_symlink() for link in links)
    taken = [path for path in (*links, *(folder / name for name in FILES)) if path.exists()]
    if taken and not existing:
        raise UserError(f"{taken[0]} already exists, and nothing was changed. Choose a new or empty folder.")
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target, target_is_directory=True)
    if existing:
        print(f"{folder} now uses this installation.")
        if (folder / "dvc.yaml").read_bytes() != (TEMPLATE / "dvc.yaml").read_bytes():
            print(f"Its dvc.yaml differs from this version's, which is {TEMPLATE / 'dvc.yaml'}.")
        return

    for name in FILES:
        shutil.copyfile(TEMPLATE / name, folder / name)
    update_params(demo_settings(), folder / "params.yaml")
    names = ["--", *FILES, "vitdd", "stages"]
    git(folder, "init")
    git(folder, "add", *names)
    if git(folder, "commit", "-m", "Start a vitdd workspace", *names).returncode:
        print("git could not commit. Set user.name and user.email, then commit: `dvc exp run` needs that.")
    print(f"Ready. Go to {folder} and run `dvc repro` to build the demo.")
