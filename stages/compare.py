from stages.command import Params, run
from vitdd.base import paths
from vitdd.base.files import write_text
from vitdd.evaluation.predictions import Predictions
from vitdd.results.comparison import compare, markdown
from vitdd.store.manifests import write_manifest


def main(params: Params) -> None:
    """Put every run's test scores in one table."""
    folders = [paths.RUNS / name for name in ("student", *params.variants, *params.baselines)]
    folders += [paths.EDGE, *(paths.ENSEMBLES / name for name in params.ensembles)]
    table = compare({folder.name: Predictions.read(folder) for folder in folders})
    write_manifest(paths.REPORTS / "comparison.parquet", table, {})
    write_text(paths.REPORTS / "comparison.md", markdown(table))


if __name__ == "__main__":
    run(main)
