import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vitdd.cli import options


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A labelled driver data set.")],
    model: options.Model = None,
    test_only: Annotated[bool, Option("--test-only", help="Score only its test split.")] = False,
    camera: options.Camera = None,
    auc_split: options.AucSplit = None,
    gpu: options.Gpu = False,
) -> None:
    """Score an exported model on another data set, as JSON."""
    from vitdd.data.drivers import read_drivers
    from vitdd.data.splits import split_listing
    from vitdd.data.tree import Tree
    from vitdd.evaluation.transfer import score_elsewhere
    from vitdd.runtime.predictor import Predictor
    from vitdd.workspace.settings import current_params

    predictor, params = Predictor(model, gpu=gpu), current_params()
    listing = read_drivers(Tree(folder), camera or params.ingest.camera, auc_split or params.ingest.auc_split)
    table = listing.table()
    if test_only:
        table = table.filter(split_listing(listing, params.split)["split"] == "test")
    print(json.dumps(score_elsewhere(predictor, folder, listing, table), indent=2))
