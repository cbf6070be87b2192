from stages.command import Params, run
from vitdd.base import paths
from vitdd.models.weights import load_model
from vitdd.runs.pseudo_labels import pseudo_labels
from vitdd.store.manifests import write_manifest
from vitdd.store.pixels import open_store
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Let the teacher label each driver's face."""
    frames, faces = open_store(paths.FRAMES), open_store(paths.FACES)
    weights = paths.TEACHER / paths.WEIGHTS
    teacher = load_model(weights)[0] if weights.exists() else None
    table = pseudo_labels(frames, faces, teacher, choose(params.compute))
    info = {
        "teacher": teacher and teacher.spec.backbone,
        "synthetic": frames.origin.synthetic,
        "provider": faces.info["provider"],
        "crops": faces.digest,
    }
    write_manifest(paths.PSEUDO_LABELS, table, info)


if __name__ == "__main__":
    run(main)
