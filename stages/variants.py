from stages.command import Params, code_digest, run
from vitdd.base import paths
from vitdd.runs.common.dataset import Dataset
from vitdd.runs.score import predict_run
from vitdd.runs.student import train_student
from vitdd.training.hardware import choose


def main(params: Params, name: str) -> None:
    """Train and score the student with the changes in variants.NAME."""
    params, out = params.run("variants", name), paths.RUNS / name
    dataset, hardware = Dataset.open(faces=params.student.face_size > 0, rules=params.split), choose(params.compute)
    train_student(out, dataset, params.student, params.lr, hardware, code_digest("variants"))
    predict_run(out, dataset, hardware)


if __name__ == "__main__":
    run(main, trains=True)
