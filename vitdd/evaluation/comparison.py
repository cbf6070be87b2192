"""One table of every run's test scores."""

import re
from typing import Any

import polars as pl

from vitdd.evaluation.predictions import Predictions
from vitdd.evaluation.published import data_name, published

SCORES = ("accuracy", "balanced_accuracy", "nll", "ece", "val_balanced_accuracy", "val_nll")
# Runs named like small-seed1 and small-fold0 are summarised together.
REPEAT = re.compile(r"(.+)-(seed|fold)\d+")


def compare(runs: dict[str, Predictions]) -> pl.DataFrame:
    rows = [_row(name, run) for name, run in runs.items()]
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        if match := REPEAT.fullmatch(row["run"]):
            groups.setdefault((match[1], match[2]), []).append(row)
    for (name, kind), group in groups.items():
        # The run that the others repeat is one of the seeds.
        group += [row for row in rows if kind == "seed" and row["run"] == name]
        if len(group) > 1:
            rows.append(_mean_row(f"{name}, mean of {len(group)} {kind}s", group))
    cited = {
        (run.info["data"]["layout"], run.info["data"]["split_by"]): p
        for run in runs.values()
        if (p := published(run.info["data"]))
    }
    for (layout, by), figures in cited.items():
        for model, (accuracy, nll) in figures.items():
            source = {"run": f"{model} (Ma and Wang)", "kind": "published", "data": f"{layout}, full", "split": by}
            rows.append(source | {"accuracy": accuracy, "nll": nll})
    return pl.DataFrame(rows, infer_schema_length=None)


def _row(name: str, run: Predictions) -> dict[str, Any]:
    test, data, val = run.where("split", "test"), run.info["data"], run.where("split", "val").scores()
    low, high = test.intervals().get("balanced_accuracy", (None, None))
    kind = (
        "model" if "neighbours" not in run.info else "uses other test frames" if run.info["neighbours"] else "ensemble"
    )
    return {
        "run": name,
        "kind": kind,
        "model": run.info["backbone"],
        "parameters": run.info["parameters"],
        "data": data_name(data),
        "split": data["split_by"],
        "test_frames": len(test.rows),
        **test.scores(),
        "balanced_accuracy_low": low,
        "balanced_accuracy_high": high,
        "val_balanced_accuracy": val.get("balanced_accuracy"),
        "val_nll": val.get("nll"),
        **{f"class_{name}": accuracy for name, accuracy in test.by_class().select("activity", "accuracy").iter_rows()},
    }


def _mean_row(name: str, group: list[dict[str, Any]]) -> dict[str, Any]:
    table = pl.DataFrame(group, infer_schema_length=None)
    means = table.select(pl.col(*SCORES, "^class_.*$").cast(pl.Float64).mean()).row(0, named=True)
    spreads = table.select(pl.col(SCORES).cast(pl.Float64).std().name.suffix("_sd")).row(0, named=True)
    shared = {key: group[0][key] for key in ("model", "parameters", "data", "split")}
    return {"run": name, "kind": "mean"} | shared | means | spreads


def display_tables(table: pl.DataFrame) -> list[list[list[str]]]:
    """The scores and the per-class accuracies, each as rows of text under a header."""

    def number(row: dict[str, Any], key: str) -> str:
        spread = row.get(f"{key}_sd")
        return "" if row.get(key) is None else f"{row[key]:.3f}" + ("" if spread is None else f" ± {spread:.3f}")

    classes = [column for column in table.columns if column.startswith("class_")]
    header = ["Run", "Model", "Size", "Data", "Split", "Accuracy", "Balanced", "95% interval", "NLL", "ECE"]
    scores, by_class = [[*header, "Val. balanced", "Val. NLL"]], [["Run", *(c.removeprefix("class_") for c in classes)]]
    for row in table.iter_rows(named=True):
        name = row["run"] + (f" ({row['kind']})" if row["kind"] in ("uses other test frames", "published") else "")
        size = f"{row['parameters'] / 1e6:.1f}M" if row["parameters"] else ""
        interval = "-".join(filter(None, (number(row, f"balanced_accuracy_{end}") for end in ("low", "high"))))
        values = [number(row, key) for key in SCORES]
        scores.append(
            [name, row["model"] or "", size, row["data"], f"by {row['split']}", *values[:2], interval, *values[2:]]
        )
        if row["kind"] != "published":
            by_class.append([name, *("" if row[key] is None else f"{row[key]:.2f}" for key in classes)])
    return [scores, by_class]


def markdown(table: pl.DataFrame) -> str:
    def render(rows: list[list[str]]) -> str:
        lines = ["| " + " | ".join(re.sub(r"([\\|<>*`\[\]&])", r"\\\1", cell) for cell in row) + " |" for row in rows]
        return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])

    scores, by_class = map(render, display_tables(table))
    return (
        "# Comparison\n\nTest scores, after a temperature fitted on validation. The interval, of balanced accuracy, "
        f"resamples drivers; ± is a standard deviation.\n\n{scores}\n\n## Accuracy by class\n\n{by_class}\n"
    )
