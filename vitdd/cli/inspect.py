from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.text import safe
from vitdd.cli import options
from vitdd.cli.text import print_frame

if TYPE_CHECKING:
    import polars as pl

    from vitdd.cli.inspect_activities import Keep, Shown

Names = Annotated[list[str] | None, Option(help="Keep these; may be repeated.", metavar="NAME")]
Confidence = Annotated[float | None, Option(min=0, max=1, help="Of the model that gave the label.")]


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
    emotion_labels: Annotated[
        Path | None, Option(help="Score the teacher against a table of path and emotion.", metavar="FILE")
    ] = None,
    self_labels: Annotated[bool, Option("--self-labels", help="Show the activities of unlabelled frames.")] = False,
    suspects: Annotated[bool, Option("--suspects", help="Show the activity labels that are probably wrong.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Summarise and filter the pseudo-labels, the self-labels, or the doubtful labels."""
    from vitdd.cli.inspect_activities import Shown
    from vitdd.output.overwrite import protect
    from vitdd.report import queries
    from vitdd.report.revisions import manifest_at
    from vitdd.store.collapse import collapse_warnings
    from vitdd.workspace.staleness import warn_if_stale

    rows_are = "doubtful labels" if suspects else "self-labels" if self_labels else "pseudo-labels"
    for path, kind in ((out, rows_are), (sheet, "picture")):
        if path:
            protect(path, kind, overwrite, filter(None, (paths.PSEUDO_LABELS, paths.SELF_LABELS, emotion_labels)))
    if suspects or self_labels:
        if (suspects and self_labels) or emotion or emotion_labels or diff or face is not None:
            raise UserError("--suspects and --self-labels go neither together nor with options on emotions. Drop one.")
        names = {"driver": driver or [], "activity": activity or []}

        def keep(rows: pl.DataFrame) -> pl.DataFrame:
            sure = rows["confidence"].is_between(min_confidence or 0, 1 if max_confidence is None else max_confidence)
            return rows.filter(queries.condition(rows, names, None, None, None), sure)

        _activities(suspects, keep, rev, out, sheet, limit)
        return
    before = manifest_at(paths.PSEUDO_LABELS, diff)[0] if diff else None
    everything, info = manifest_at(paths.PSEUDO_LABELS, rev)
    names = {"driver": driver or [], "activity": activity or [], "emotion": emotion or []}
    table = everything.filter(queries.condition(everything, names, min_confidence, max_confidence, face)).sort("key")
    listed = _listed_emotions(emotion_labels, everything)
    if rev is None:
        warn_if_stale(paths.PSEUDO_LABELS)
    _print_heading(table, everything, info)
    for warning in collapse_warnings(everything):
        print("Warning:", warning)
    if listed is not None:
        _print_agreement(table, listed)
    if diff and before is not None:
        table = _print_changes(before, everything, table, diff)
    elif len(table):
        print_frame("Share of each emotion, by activity", queries.emotion_shares(table, "activity"))
        print_frame("By driver", queries.emotion_shares(table.drop_nulls("driver"), "driver"))
        print_frame("The teacher's confidence", queries.confidence_by_emotion(table))
    if rev is None and paths.SELF_LABELS.exists() and (count := len(manifest_at(paths.SELF_LABELS, None)[0])):
        print(f"\n{count} unlabelled frames have self-labels; --self-labels shows them.")
    if out:
        _export(out, table)
    if sheet:
        shown = table.sample(min(limit, len(table)), seed=0).sort("emotion", "key")
        title = "emotions are model-labelled; synthetic" if info.get("synthetic") else "emotions are model-labelled"
        _draw(sheet, shown, Shown(table, paths.FACES, _caption, title), info.get("crops"), rev)


def _activities(
    suspects: bool, keep: Keep, revision: str | None, out: Path | None, sheet: Path | None, limit: int
) -> None:
    from vitdd.cli.inspect_activities import show_self_labels, show_suspects
    from vitdd.workspace.staleness import warn_if_stale

    if revision is None:
        warn_if_stale(paths.STUDENT / paths.PREDICTIONS if suspects else paths.SELF_LABELS)
    shown = (show_suspects if suspects else show_self_labels)(keep, revision)
    if out:
        _export(out, shown.table if suspects else shown.table.sort("key"))
    if sheet:
        _draw(sheet, shown.table.head(limit), shown, None, revision)


def _export(out: Path, table: pl.DataFrame) -> None:
    from vitdd.output.rows import write_tables

    write_tables(out, table.clear(), table.iter_slices(100_000))
    print(f"\nWrote {len(table)} rows to {out}")


def _print_heading(table: pl.DataFrame, everything: pl.DataFrame, info: dict[str, Any]) -> None:
    frames = "frames (synthetic)" if info.get("synthetic") else "frames"
    share = table["face_score"].count() / max(1, len(table))
    print(f"{len(table)} of {len(everything)} {frames}, {share:.1%} with a face.")
    if "teacher" not in info:
        print("Another program has saved this file, so it does not say which teacher labelled it.")
    elif info["teacher"]:
        print(f"Emotions are model-labelled by {safe(info['teacher'])}.")
    else:
        print("There is no teacher.")
    if "emotion_source" in everything.columns and (overrides := len(table.filter(emotion_source="override"))):
        print(f"{overrides} of them are overridden by pseudo_labels.overrides.")


def _listed_emotions(file: Path | None, labels: pl.DataFrame) -> pl.DataFrame | None:
    """What to score the teacher against: the file, else the overrides that are in use."""
    if file:
        from vitdd.ingest.overrides import read_overrides
        from vitdd.workspace.settings import current_params

        return read_overrides(file, labels, Path(current_params().ingest.data))
    if "emotion_source" in labels.columns and len(overrides := labels.filter(emotion_source="override")):
        return overrides.select("key", "emotion", untouched=False)
    return None


def _print_agreement(table: pl.DataFrame, listed: pl.DataFrame) -> None:
    from vitdd.report.agreement import agreement

    print_frame("The teacher against the listed emotions", agreement(table, listed))
    if untouched := listed["untouched"].sum():
        print(f"{untouched} of the listed rows are as `inspect` wrote them, and count as agreeing.")


def _print_changes(before: pl.DataFrame, after: pl.DataFrame, chosen: pl.DataFrame, name: str) -> pl.DataFrame:
    """Returns the chosen rows whose emotion changed."""
    from vitdd.report.queries import changes

    both = changes(before, chosen)
    changed = both.filter(both["emotion"].ne_missing(both["emotion_before"]))
    added, removed = (len(a.join(b, "key", "anti")) for a, b in ((after, before), (before, after)))
    moved: Any = (both["emotion_confidence"] - both["emotion_confidence_before"]).abs().mean()
    print(f"Since {name}: {added} frames added, {removed} removed; {len(changed)} of {len(both)} changed emotion.")
    print(f"Confidence moved by {moved or 0:.3f} on average.")
    moves = changed.group_by("emotion_before", "emotion").len("frames")
    print_frame("Changes", moves.sort("frames", "emotion_before", "emotion", descending=[True, False, False]))
    return changed


def _draw(path: Path, rows: pl.DataFrame, shown: Shown, digest: str | None, revision: str | None) -> None:
    """`rows` are those of `shown` that go on the sheet."""
    from vitdd.output.pictures import save_picture
    from vitdd.report.revisions import pictures_at
    from vitdd.report.sheet import contact_sheet

    if not len(rows):
        raise UserError("No frame matches, so there is no sheet. Loosen the filters.")
    pictures = pictures_at(shown.store, rows["key"], digest, revision)
    title = f"{len(rows)} of {len(shown.table)} matching frames; {shown.title}"
    save_picture(contact_sheet(pictures, list(map(shown.caption, rows.to_dicts())), title), path)
    print(f"\nWrote {path}")


def _caption(row: dict[str, Any]) -> tuple[str, str]:
    label = row["emotion"] or "face"
    if row["face_score"] and row["emotion"]:
        label += " (listed)" if row.get("emotion_source") == "override" else f" {safe(row['emotion_confidence'])}"
    return safe(label), safe(", ".join(filter(None, (row["driver"], row["activity"]))))
