import json
from dataclasses import asdict
from typing import Annotated, Literal

from typer import Argument, Option

from vitdd.base.text import safe
from vitdd.cli.text import print_table

SIDE = "A run, an experiment or commit, or EXPERIMENT:RUN. Its NAME-seedN runs, or a list with commas, are seeds."


def compare(
    a: Annotated[str, Argument(metavar="A", help=SIDE)],
    b: Annotated[str, Argument(metavar="B", help="Likewise.")],
    split: Annotated[Literal["test", "val"], Option(help="Use val, with folds, to choose a setting.")] = "test",
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Say whether B differs from A, paired by driver."""
    from vitdd.base import paths
    from vitdd.evaluation.paired import paired_differences
    from vitdd.report.contest import TITLES, check_pair, have_same_seeds, load_side, verdict
    from vitdd.workspace.settings import workspace_params
    from vitdd.workspace.staleness import warn_if_stale

    workspace_params()  # A wrong params.yaml gets its own message.
    first, second = load_side(a, split), load_side(b, split)
    check_pair(first, second, split)
    if any("student" in side.runs for side in (first, second)):
        warn_if_stale(paths.STUDENT / paths.PREDICTIONS)
    results = paired_differences(first.seeds, second.seeds, have_same_seeds(first, second))
    verdicts = {score: verdict(first, second, score, result) for score, result in results.items()}
    if as_json:
        print(json.dumps({score: asdict(results[score]) | {"verdict": verdicts[score]} for score in results}, indent=2))
        return

    scored = first.seeds[0]
    drivers = scored.rows["driver"].n_unique()
    print(f"{len(scored.rows)} {split} frames of {drivers} drivers ({scored.run.data.name})")
    for letter, side in (("A", first), ("B", second)):
        print(safe(f"{letter}: {', '.join(side.runs)} ({side.seeds[0].run.data.protocol})"))
    print()
    rows = [
        (
            TITLES[score],
            f"{r.a:.3f}",
            f"{r.b:.3f}",
            f"{r.difference:+.3f}",
            f"{r.low:+.3f} to {r.high:+.3f}",
            f"{r.p:.3f}",
        )
        for score, r in results.items()
    ]
    print_table(["score", "A", "B", "B - A", "95% interval", "p"], rows)
    print("", *map(safe, verdicts.values()), sep="\n")
    if min(len(first.seeds), len(second.seeds)) < 2:
        print("With one seed on a side, this compares trained models; another seed of the same settings may differ.")
