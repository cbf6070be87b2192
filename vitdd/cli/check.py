import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from vitdd.cli import options
from vitdd.cli.text import print_table, safe

SHOWN = 10


def check(
    folder: Annotated[Path, Argument(metavar="DIR")],
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
    kind: Annotated[Literal["auto", "drivers", "faces"], Option(help="What the folder holds.")] = "auto",
    label_order: options.LabelOrder = None,
    camera: options.Camera = None,
    auc_split: options.AucSplit = None,
) -> None:
    """Say what a data folder holds and what is wrong with it."""
    from vitdd.data import check, drivers, emotions
    from vitdd.data.tree import Tree
    from vitdd.workspace.settings import current_params

    tree, split = Tree(folder.expanduser()), None
    if kind == "faces":
        listing = emotions.read_emotions(tree, label_order)
    elif kind == "auto" and (faces := emotions.recognise(tree, label_order)):
        listing = faces
    else:
        params = current_params()
        listing = drivers.read_drivers(tree, camera or params.ingest.camera, auc_split or params.ingest.auc_split)
        split = params.split
    report = check.check(tree, listing, split)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print(report)


def _print(report: dict[str, Any]) -> None:
    print(f"Layout {report['layout']}: {report['images']} usable images, {report['drivers']} named drivers")
    for title, key in (("class", "classes"), ("driver", "images_by_driver"), ("split", "splits")):
        if report[key]:
            print()
            print_table([title, "images"], report[key].items())
    print()
    for title, key, line in (
        ("Skipped", "skipped", "{path}: {reason}"),
        ("Label disagreements", "disagreements", "{path}: {reason}"),
        ("Duplicates across splits", "duplicates", "{path} ({split}) and {copy} ({copy_split}): {kind}"),
    ):
        print(f"{title}: {len(report[key])}" + " (--json lists all)" * (len(report[key]) > SHOWN))
        for item in report[key][:SHOWN]:
            print(" ", safe(line.format(**item)))
    for note in report["notes"]:
        print("Note:", safe(note))
