"""Driver data sets. Each reader returns None for a folder that is not its layout."""

from vitdd.data.drivers import auc, hundred_driver, own, state_farm
from vitdd.data.listing import Listing
from vitdd.data.tidy import tidy
from vitdd.data.tree import Tree
from vitdd.errors import UserError


def read_drivers(tree: Tree, camera: int = 1, auc_split: str = "official") -> Listing:
    listing = (
        state_farm.read(tree)
        or auc.read(tree, camera, auc_split == "corrected")
        or hundred_driver.read(tree)
        or own.read_table(tree)
        or own.read_folders(tree)
    )
    if listing is None:
        raise UserError(
            f"{tree.root} has no labels. Put the images in a folder for each class, or add a table of path and class."
        )
    return tidy(tree, listing)
