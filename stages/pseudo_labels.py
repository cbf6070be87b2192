from stages.command import Params, run
from vitdd import paths
from vitdd.data.store import open_store
from vitdd.manifests import write_manifest
from vitdd.models.weights import load_model
from vitdd.runs.pseudo_labels import pseudo_labels
from vitdd.training.hardware import choose


def main(params: Params) -> None:
    """Let the teacher label each driver's face."""
    frames, faces = open_store(paths.FRAMES), open_store(paths.FACES)
    weights = paths.TEACHER / paths.WEIGHTS
    teacher = load_model(weights)[0] if weights.exists() else None
    table = pseudo_labels(frames, faces, teacher, choose(params.compute))
    info = {"teacher": teacher and teacher.spec.backbone, "synthetic": frames.info["synthetic"]}
    write_manifest(
        paths.PSEUDO_LABELS, table, info | {"provider": faces.info["provider"], "crops": faces.info["digest"]}
    )


if __name__ == "__main__":
    run(main)
