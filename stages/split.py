from stages.command import Params, run
from vitdd import paths
from vitdd.data.splits import split_frames
from vitdd.data.store import open_store
from vitdd.manifests import write_manifest


def main(params: Params) -> None:
    """Divide the frames into train, val and test."""
    frames = open_store(paths.FRAMES)
    table, how = split_frames(frames.table, frames.info, params.split)
    write_manifest(paths.SPLIT, table, how)
    counts = ", ".join(f"{(table['split'] == name).sum()} {name}" for name in ("train", "val", "test"))
    print(f"Split by {how['by']}: {counts}")
    if how["by"] == "unknown":
        print("The data set's own split is used. It names no drivers, so check that none is on two sides.")
    if how["copies_left_out"]:
        print(f"{how['copies_left_out']} frames are left out: each is identical to a held-out frame.")
    if untaught := set(frames.info["classes"]) - set(
        frames.table.join(table.filter(split="train"), "path")["activity"]
    ):
        print(f"No training frames show {', '.join(sorted(untaught))}.")


if __name__ == "__main__":
    run(main)
