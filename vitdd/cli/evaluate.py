import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vitdd.base.text import safe
from vitdd.cli import options

if TYPE_CHECKING:
    import polars as pl

    from vitdd.runtime.card import ModelCard
    from vitdd.store.listing import Listing
    from vitdd.workspace.params import Params


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A labelled driver data set.")],
    model: options.Model = None,
    test_only: Annotated[bool, Option("--test-only", help="Score only its test split.")] = False,
    camera: options.Camera = None,
    auc_split: options.AucSplit = None,
    gpu: options.Gpu = False,
) -> None:
    """Score an exported model on a data set, as JSON."""
    from vitdd.ingest.drivers import read_drivers
    from vitdd.ingest.tree import Tree
    from vitdd.results.transfer import score_elsewhere
    from vitdd.workspace.settings import current_params

    params = current_params()
    predictor = options.open_predictor(model, gpu=gpu)
    listing = read_drivers(Tree(folder), camera or params.ingest.camera, auc_split or params.ingest.auc_split)
    frames = listing.table().rename({"label": "activity"})
    if test_only:
        frames = _test_frames(folder, listing, predictor.card, params)
    result = score_elsewhere(predictor, folder, frames, listing.origin())
    print(json.dumps(result, indent=2))
    for title, lines in (("Note:", listing.notes), ("Warning:", result["warnings"])):
        for line in lines:
            print(title, safe(line), file=sys.stderr)


def _test_frames(folder: Path, listing: "Listing", card: "ModelCard", params: "Params") -> "pl.DataFrame":
    """The pipeline's own test split: the model's, if it was built from this data set, else that of params.yaml."""
    from vitdd.ingest.decode import survey
    from vitdd.store.config import SplitRules
    from vitdd.store.splits import split_frames, split_listing

    rules, size = params.split, params.ingest.size
    if card.data.split_rules and card.data.listing_digest == listing.origin().listing_digest:
        rules, size = SplitRules(**card.data.split_rules), (card.frame_size[0], card.frame_size[1])
    if rules.by == "image":  # The pixels decide, so every image is opened.
        return split_frames(survey(folder, listing, size)[0], listing.origin(), rules).part("test")
    return split_listing(listing, rules).part("test")
