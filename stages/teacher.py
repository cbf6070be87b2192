from typing import Any

from stages.command import Params, code_digest, is_first_process, run
from vitdd.base import paths
from vitdd.base.files import write_json
from vitdd.store.pixels import open_store


def main(params: Params) -> None:
    """Train the emotion teacher, if there are faces to learn from or a teacher to reuse."""
    faces = open_store(paths.EMOTION_FACES)
    summary: dict[str, Any] = {"layout": "none"}
    if len(faces.table) or paths.optional(params.teacher.start_from):
        # Only now, since torch takes seconds to load.
        from vitdd.runs.teacher import train_teacher
        from vitdd.training.hardware import choose

        summary = train_teacher(faces, params.teacher, choose(params.compute), code_digest("teacher"))
    else:
        (paths.TEACHER / paths.WEIGHTS).unlink(missing_ok=True)
        paths.TEACHER_VALIDATION.unlink(missing_ok=True)
    if is_first_process():
        write_json(paths.TEACHER / "summary.json", summary)
        write_json(paths.REPORTS / "teacher.json", summary)
        print("Teacher, on validation faces:", ", ".join(f"{key} {value}" for key, value in summary.items()))


if __name__ == "__main__":
    run(main, trains=True)
