import sys
from pathlib import Path

from stages.command import Params, run
from vitdd.base import paths
from vitdd.base.files import write_json
from vitdd.ingest.overrides import read_overrides
from vitdd.runs.pseudo_labels import pseudo_labels, teacher_scores
from vitdd.store.collapse import collapse_warnings
from vitdd.store.manifests import write_manifest
from vitdd.store.pixels import open_store
from vitdd.store.pseudo_labels import overridden


def main(params: Params) -> None:
    """Let the teacher label each driver's face, then apply the user's own labels."""
    config, frames, faces = params.pseudo_labels, open_store(paths.FRAMES), open_store(paths.FACES)
    file = paths.optional(config.overrides)
    overrides = read_overrides(file, frames.table, Path(params.ingest.data)) if file else None
    table, teacher = pseudo_labels(frames, faces, config.prior, params.compute)
    if overrides is not None:
        table = overridden(table, overrides.filter(untouched=False))
    info = {
        "teacher": teacher,
        "synthetic": frames.origin.synthetic,
        "provider": faces.info["provider"],
        "crops": faces.digest,
    }
    write_manifest(paths.PSEUDO_LABELS, table, info)

    counts = table["emotion"].drop_nulls().value_counts().sort("count", "emotion", descending=[True, False])
    shares = {f"share_{name}": round(count / len(table), 4) for name, count in counts.iter_rows()}
    summary = teacher_scores(config.prior) | shares | {"overrides": len(table.filter(emotion_source="override"))}
    write_json(paths.REPORTS / "pseudo_labels.json", summary | {"synthetic": frames.origin.synthetic})
    print("Pseudo-labels:", ", ".join(f"{key} {value}" for key, value in summary.items()))
    for warning in collapse_warnings(table):
        print("Warning:", warning, file=sys.stderr)


if __name__ == "__main__":
    run(main)
