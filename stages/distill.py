from stages.command import Params, run
from vitdd import paths
from vitdd.manifests import read_manifest
from vitdd.runs.distill import distill
from vitdd.runs.inputs import Dataset
from vitdd.runs.score import predict_run
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Distil the student, or an ensemble, into a small model that needs no face detector."""
    dataset, hardware = Dataset(*read_manifest(paths.SPLIT), faces=True), choose(params.compute)
    distill(paths.EDGE, dataset, params.distill, hardware)
    predict_run(paths.EDGE, dataset, hardware)


if __name__ == "__main__":
    run(main, trains=True)
