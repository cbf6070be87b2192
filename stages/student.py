from stages.command import Params, code_digest, run
from vitdd.base import paths
from vitdd.runs.common.dataset import Dataset
from vitdd.runs.student import train_student
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Train ViT-DD on the true activities and the teacher's emotions."""
    dataset, hardware = Dataset.open(faces=params.student.face_size > 0), choose(params.compute)
    train_student(paths.STUDENT, dataset, params.student, params.lr, hardware, code_digest("student"))


if __name__ == "__main__":
    run(main, trains=True)
