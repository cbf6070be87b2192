from stages.command import Params, run
from vitdd import paths
from vitdd.manifests import read_manifest
from vitdd.runs.inputs import Dataset
from vitdd.runs.student import train_student
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Train ViT-DD on the true activities and the teacher's emotions."""
    dataset = Dataset(*read_manifest(paths.SPLIT), faces=params.student.face_size > 0)
    train_student(paths.STUDENT, dataset, params.student, params.lr, choose(params.compute))


if __name__ == "__main__":
    run(main, trains=True)
