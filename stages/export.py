from typing import Any

from stages.command import Params, run
from vitdd import paths
from vitdd.evaluation.published import data_name
from vitdd.export.export import export_run
from vitdd.files import write_json
from vitdd.manifests import read_manifest
from vitdd.runs.inputs import Dataset
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Export the student and the edge model to ONNX, and score the files on the test split."""
    dataset, hardware = Dataset(*read_manifest(paths.SPLIT), faces=True), choose(params.compute)
    scores: dict[str, Any] = {"data": data_name(dataset.describe())}
    speed = {}
    for folder, out in ((paths.STUDENT, paths.STUDENT_ONNX), (paths.EDGE, paths.EDGE_ONNX)):
        scores[out.stem], speed[out.stem] = export_run(folder, out, dataset, params.export, hardware)
        print(f"{out} ({scores['data']}):", ", ".join(f"{key} {value}" for key, value in scores[out.stem].items()))
    write_json(paths.REPORTS / "export.json", scores)
    # Timings differ from run to run, so they stay out of the committed metrics.
    write_json(paths.MODELS / "speed.json", speed)


if __name__ == "__main__":
    run(main)
