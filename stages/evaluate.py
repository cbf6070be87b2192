from stages.command import Params, remove_later_scores, run
from vitdd.base import paths
from vitdd.results.summary import write_summary
from vitdd.runs.common.dataset import Dataset
from vitdd.runs.score import predict_run
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Calibrate the student on validation frames and score it on the test split."""
    predictions = predict_run(paths.STUDENT, Dataset.open(faces=True), choose(params.compute))
    write_summary(predictions, paths.REPORTS)
    # DVC may have restored the student from its cache, without running that stage.
    remove_later_scores("evaluate")


if __name__ == "__main__":
    run(main)
