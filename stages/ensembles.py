from stages.command import Params, run
from vitdd import paths
from vitdd.evaluation.ensembles import build_ensemble
from vitdd.files import write_json


def main(params: Params) -> None:
    """Combine the saved predictions of runs."""
    for name, config in params.ensembles.items():
        build_ensemble(config, paths.RUNS, paths.ENSEMBLES / name)
    write_json(paths.ENSEMBLES / "index.json", list(params.ensembles))


if __name__ == "__main__":
    run(main)
