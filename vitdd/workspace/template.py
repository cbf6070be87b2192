"""Where this installation keeps the files that a workspace is made from."""

from pathlib import Path

from vitdd.base.paths import PARAMS, PIPELINE

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the checkout's top-level files here.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
UPGRADE = "This workspace is from an earlier vitdd. Run `vitdd init .` to bring it up to date."


def in_workspace() -> bool:
    """Whether the working directory is a vitdd workspace, and not just any project with a params.yaml."""
    return PARAMS.exists() and PIPELINE.exists() and (Path("stages") / "none").exists()
