from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vitdd.base import garbage, paths
from vitdd.base.errors import UserError
from vitdd.base.text import safe
from vitdd.cli import options


def explain(
    image: Annotated[Path, Argument(metavar="IMAGE")],
    out: Annotated[Path, Option(help="A .png, .jpg, .svg or .pdf.", metavar="FILE")] = paths.ARTIFACTS
    / "attention.png",
    model: Annotated[Path, Option(help="The exported student.", metavar="FILE")] = paths.STUDENT_ONNX,
    weights: Annotated[Path, Option(help="The same student's weights.", metavar="FILE")] = paths.STUDENT
    / paths.WEIGHTS,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw where the student's activity token looks, at every layer."""
    from vitdd.media import images
    from vitdd.output.overwrite import protect
    from vitdd.store.record import require_role

    protect(out, "picture", overwrite, [image])
    predictor = options.open_predictor(model)
    require_role(weights, "student")
    try:
        picture = images.load(image)
    except images.Unreadable as error:
        raise UserError(f"Cannot read {image} ({error}). Give an image file.") from None

    garbage.pause()
    from vitdd.models.vitdd import ViTDD
    from vitdd.models.weights import checksum, load_model
    from vitdd.report.attention import attention_maps
    from vitdd.report.attention_figure import attention_figure
    from vitdd.report.figures import save_figure

    garbage.resume()
    student, _ = load_model(weights)
    if not isinstance(student, ViTDD) or checksum(student.state_dict()) != predictor.card.weights_checksum:
        raise UserError(f"{model} is not the export of the ViT in {weights}. Run `dvc repro`, or give a matching pair.")
    prediction, face = predictor.on_one_core(picture), predictor.face(picture)
    title = f"{prediction.status}: {prediction.reason}"
    if prediction.status == "ok":
        title = f"{prediction.activity} ({prediction.confidence:.0%})"
    if predictor.card.data.synthetic:
        title += ", by a model of synthetic data"
    maps = attention_maps(student, images.resize(picture, student.spec.frame_size), face)
    save_figure(attention_figure(picture, face, maps, safe(title)), out)
    print(safe(f"{title}. Wrote {out}"))
