"""Commands that set up a workspace and its params.yaml."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vitdd.cli import options
from vitdd.errors import UserError


def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Make a DVC workspace that runs the installed package."""
    from vitdd.workspace.create import create_workspace

    create_workspace(folder)


def use(
    data: Annotated[Path | None, Option(help="The driver data set.", metavar="DIR")] = None,
    faces: Annotated[Path | None, Option(help="An emotion data set, for the teacher.", metavar="DIR")] = None,
    recipe: Literal["best", "paper", "cpu"] = "best",
    split: Literal["driver", "image"] = "driver",
    detector: Annotated[str, Option(help="An insightface pack, or an ONNX file.", metavar="PACK|FILE")] = "buffalo_sc",
    unlabelled: Annotated[Path | None, Option(help="Frames without labels.", metavar="DIR")] = None,
    teacher: Annotated[Path | None, Option(help="Reuse this trained teacher.", metavar="FILE")] = None,
    start_from: Annotated[Path | None, Option(help="Fine-tune this trained student.", metavar="FILE")] = None,
    label_order: options.LabelOrder = None,
    camera: options.Camera = None,
    auc_split: options.AucSplit = None,
    demo: Annotated[bool, Option("--demo", help="Go back to the synthetic demo.")] = False,
) -> None:
    """Check data folders and point params.yaml at them."""
    from vitdd.workspace.settings import update_params
    from vitdd.workspace.use import Choices, demo_settings, real_settings

    if demo == bool(data):
        raise UserError("Give either --data DIR or --demo.")
    if data:
        inputs = data, faces, unlabelled, teacher, start_from
        changes = real_settings(Choices(*inputs, recipe, split, detector, label_order, camera, auc_split))
    else:
        changes = demo_settings()
    update_params(changes)
    print(f"params.yaml now holds the {'demo' if demo else recipe + ' recipe'}. Next: dvc repro")


def study(name: Literal["ablation", "cnn", "scratch", "seeds", "folds", "ensembles", "none"]) -> None:
    """Add a ready-made set of runs to params.yaml.

    `none` removes all runs.
    """
    from vitdd.params import load_params
    from vitdd.paths import PARAMS
    from vitdd.workspace import studies
    from vitdd.workspace.settings import update_params

    changes = studies.study(name, load_params(PARAMS))
    update_params(changes)
    print(f"Set {', '.join(changes)}. Next: dvc repro, then read reports/comparison.md")
