import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vitdd import paths
from vitdd.cli.text import safe
from vitdd.errors import UserError


def explain(
    image: Annotated[Path, Argument(metavar="IMAGE")],
    out: Annotated[Path, Option(help="A .png, .jpg, .svg or .pdf.", metavar="FILE")] = paths.ARTIFACTS
    / "attention.png",
    model: Annotated[Path, Option(help="The exported student.", metavar="FILE")] = paths.STUDENT_ONNX,
    weights: Annotated[Path, Option(help="The same student's weights.", metavar="FILE")] = paths.STUDENT
    / paths.WEIGHTS,
) -> None:
    """Draw where the student's activity token looks, at every layer."""
    from vitdd import images
    from vitdd.runtime.predictor import Predictor

    predictor = Predictor(model)
    try:
        picture = images.load(image)
    except images.Unreadable as error:
        raise UserError(f"Cannot read {image} ({error}). Give an image file.") from None

    gc.disable()  # Searching torch's objects for garbage would take a fifth of the command's time.
    from vitdd.models.vitdd import ViTDD
    from vitdd.models.weights import checksum, load_model
    from vitdd.report.attention import attention_maps
    from vitdd.report.attention_figure import attention_figure
    from vitdd.report.figures import save_figure

    gc.freeze()
    gc.enable()
    student, _ = load_model(weights)
    if not isinstance(student, ViTDD) or checksum(student.state_dict()) != predictor.info["weights_checksum"]:
        raise UserError(f"{model} is not the export of the ViT in {weights}. Run `dvc repro`, or give a matching pair.")
    prediction, face = predictor.on_one_core(picture), predictor.face(picture)
    title = f"{prediction.status}: {prediction.reason}"
    if prediction.status == "ok":
        title = f"{prediction.activity} ({prediction.confidence:.0%})"
    title += ", by a model of synthetic data" * predictor.info["data"]["synthetic"]
    maps = attention_maps(student, images.resize(picture, student.spec.frame_size), face)
    save_figure(attention_figure(picture, face, maps, title), out)
    print(safe(f"{title}. Wrote {out}"))
