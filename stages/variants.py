from stages.command import Params, run
from vitdd import paths
from vitdd.data.splits import split_frames
from vitdd.data.store import open_store
from vitdd.runs.inputs import Dataset
from vitdd.runs.score import predict_run
from vitdd.runs.student import train_student
from vitdd.training.hardware import choose


def main(params: Params, name: str) -> None:
    """Train and score the student with the changes in variants.NAME."""
    params, frames = params.run("variants", name), open_store(paths.FRAMES)
    dataset = Dataset(*split_frames(frames.table, frames.info, params.split), faces=params.student.face_size > 0)
    hardware = choose(params.compute)
    train_student(paths.RUNS / name, dataset, params.student, params.lr, hardware)
    predict_run(paths.RUNS / name, dataset, hardware)


if __name__ == "__main__":
    run(main, trains=True)
