from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vitdd import paths
from vitdd.cli.text import print_table
from vitdd.errors import UserError

if TYPE_CHECKING:
    import polars as pl

Names = Annotated[list[str] | None, Option(help="Keep these; may be repeated.", metavar="NAME")]
Confidence = Annotated[float | None, Option(min=0, max=1, help="Of the teacher, on frames with a face.")]
ROWS = 40


def inspect(
    driver: Names = None,
    activity: Names = None,
    emotion: Names = None,
    min_confidence: Confidence = None,
    max_confidence: Confidence = None,
    face: Annotated[bool | None, Option("--face/--no-face", help="Only frames with, or without, a face.")] = None,
    rev: Annotated[str | None, Option(help="Read a commit or an experiment from the DVC cache.")] = None,
    diff: Annotated[
        str | None, Option(help="Show what changed since this commit or experiment.", metavar="REV")
    ] = None,
    sheet: Annotated[Path | None, Option(help="Draw matching crops to a .png or .jpg.", metavar="FILE")] = None,
    limit: Annotated[int, Option(min=1, max=2000, help="Crops on the sheet.")] = 60,
    out: Annotated[
        Path | None, Option(help="Export matching rows to .csv, .parquet or .jsonl.", metavar="FILE")
    ] = None,
) -> None:
    """Summarise and filter the pseudo-labels."""
    from vitdd.inspection import queries
    from vitdd.inspection.revisions import manifest_at

    everything, info = manifest_at(paths.PSEUDO_LABELS, rev)
    names = {"driver": driver or [], "activity": activity or [], "emotion": emotion or []}
    table = everything.with_row_index("row").filter(
        queries.condition(everything, names, min_confidence, max_confidence, face)
    )
    share = table["face_score"].count() / max(1, len(table))
    print(
        f"{len(table)} of {len(everything)} frames" + " (synthetic)" * info["synthetic"] + f", {share:.1%} with a face."
    )
    print(f"Emotions are model-labelled by {info['teacher']}." if info["teacher"] else "There is no teacher.")
    if diff:
        table = _print_changes(manifest_at(paths.PSEUDO_LABELS, diff)[0], everything, table, diff)
    elif len(table):
        _print("Share of each emotion, by activity", queries.emotion_shares(table, "activity"))
        _print("By driver", queries.emotion_shares(table.drop_nulls("driver"), "driver"))
        _print("The teacher's confidence", queries.confidence_by_emotion(table))
    if out:
        from vitdd.runtime.table_files import write_tables

        write_tables(out, table.drop("row").clear(), table.drop("row").iter_slices(100_000))
        print(f"\nWrote {len(table)} rows to {out}")
    if sheet:
        _draw(sheet, table, limit, info, rev)


def _print(title: str, table: "pl.DataFrame") -> None:
    if len(table):
        print(f"\n{title}" + f" (first {ROWS} of {len(table)})" * (len(table) > ROWS))
        print_table(table.columns, table.head(ROWS).iter_rows())


def _print_changes(before: "pl.DataFrame", after: "pl.DataFrame", chosen: "pl.DataFrame", name: str) -> "pl.DataFrame":
    """Returns the chosen rows whose emotion changed."""
    from vitdd.inspection.queries import changes

    both = changes(before, chosen)
    changed = both.filter(both["emotion"].ne_missing(both["emotion_before"]))
    added, removed = (len(a.join(b, "path", "anti")) for a, b in ((after, before), (before, after)))
    moved: Any = (both["emotion_confidence"] - both["emotion_confidence_before"]).abs().mean()
    print(f"Since {name}: {added} frames added, {removed} removed; {len(changed)} of {len(both)} changed emotion.")
    print(f"Confidence moved by {moved or 0:.3f} on average.")
    moves = changed.group_by("emotion_before", "emotion").len("frames")
    _print("Changes", moves.sort("frames", "emotion_before", "emotion", descending=[True, False, False]))
    return changed


def _draw(path: Path, table: "pl.DataFrame", limit: int, info: dict[str, Any], revision: str | None) -> None:
    from vitdd.inspection.revisions import crops_at
    from vitdd.inspection.sheet import contact_sheet
    from vitdd.report.pictures import picture_file

    if not len(table):
        raise UserError("No frame matches, so there is no sheet. Loosen the filters.")
    rows = table.sample(min(limit, len(table)), seed=0).sort("emotion", "row").to_dicts()
    captions = [
        (
            (row["emotion"] or "face")
            + (f" {row['emotion_confidence']:.2f}" if row["face_score"] and row["emotion"] else ""),
            ", ".join(filter(None, (row["driver"], row["activity"]))),
        )
        for row in rows
    ]
    title = (
        f"{len(rows)} of {len(table)} matching frames; emotions are model-labelled" + "; synthetic" * info["synthetic"]
    )
    picture = contact_sheet(crops_at([row["row"] for row in rows], info["crops"], revision), captions, title)
    with picture_file(path, ("png", "jpeg")) as (file, kind):
        picture.save(file, kind)
    print(f"\nWrote {path}")
