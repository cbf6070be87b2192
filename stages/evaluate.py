from stages.command import Params, run
from vitdd import paths
from vitdd.evaluation.summary import write_summary
from vitdd.manifests import read_manifest
from vitdd.runs.inputs import Dataset
from vitdd.runs.score import predict_run
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Calibrate the student on validation frames and score it on the test split."""
    dataset = Dataset(*read_manifest(paths.SPLIT), faces=True)
    write_summary(predict_run(paths.STUDENT, dataset, choose(params.compute)), paths.REPORTS)


if __name__ == "__main__":
    run(main)
