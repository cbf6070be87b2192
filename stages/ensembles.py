from stages.command import Params, run
from vitdd.base import paths
from vitdd.base.files import write_json
from vitdd.results.ensembles import build_ensemble
from vitdd.store.pixels import open_store


def main(params: Params) -> None:
    """Combine the saved predictions of runs."""
    for name, config in params.ensembles.items():
        build_ensemble(config, paths.RUNS, open_store(paths.FRAMES), paths.ENSEMBLES / name)
    write_json(paths.ENSEMBLES / "index.json", list(params.ensembles))


if __name__ == "__main__":
    run(main)
