"""Checks that every listing passes, whichever reader made it."""

import re

from vitdd.data.listing import Listing
from vitdd.data.tables import clean
from vitdd.data.tree import Tree
from vitdd.errors import UserError
from vitdd.labels import SYNTHETIC_MARK, driver_id


def tidy(tree: Tree, listing: Listing) -> Listing:
    """One row for each image and one spelling for each driver."""
    unique: dict[str, dict[str, str]] = {}
    conflicts: dict[str, str] = {}
    for row in listing.rows:
        row["driver"] = row["driver"] and driver_id(clean(row["driver"]))
        if (first := unique.setdefault(row["path"], row)) != row:
            conflicts[row["path"]] = ", ".join(sorted(k for k in row if row[k] != first[k]))
    for path, what in conflicts.items():
        listing.disagree(path, f"listed twice, with another {what}")
    listing.rows = [row for path, row in unique.items() if path not in conflicts]

    # A spreadsheet turns 007 into 7, and two ids for one person would put them on both sides of a split.
    seen: dict[str, str] = {}
    for driver in sorted({row["driver"] for row in listing.rows if row["driver"]}):
        key = re.sub(r"(?<!\d)0+(?=\d)|\.0$|[\s_-]+(?=\d)(?<!\d.)", "", driver)
        if seen.setdefault(key, driver) != driver:
            raise UserError(f"Drivers {seen[key]!r} and {driver!r} may be one person. Spell them alike, or rename one.")

    if len({row["label"] for row in listing.rows}) < 2:
        example = "".join(f" ({s['path']}: {s['reason']})" for s in listing.skipped[:1])
        raise UserError(f"{tree.root} has usable images of fewer than two classes{example}. Check that it is complete.")
    listing.synthetic = bool(tree.named(re.escape(SYNTHETIC_MARK)))
    return listing
