from stages.command import Params, run
from vitdd import paths
from vitdd.data.splits import split_frames
from vitdd.data.store import open_store
from vitdd.models.base import Spec
from vitdd.runs.inputs import Dataset
from vitdd.runs.score import predict_run
from vitdd.runs.train import train_run
from vitdd.training.hardware import choose
from vitdd.training.losses import supervised


def main(params: Params, name: str) -> None:
    """Train and score a one-input network: the cnn section with the changes in baselines.NAME."""
    params, frames = params.run("baselines", name), open_store(paths.FRAMES)
    dataset = Dataset(*split_frames(frames.table, frames.info, params.split), faces=False)
    config, hardware, out = params.cnn, choose(params.compute), paths.RUNS / name
    spec = Spec("classifier", config.backbone, dataset.classes, frames.info["size"], extra_head=config.extra_head)
    sets = dataset.examples("train"), dataset.examples("val")
    train_run(out, spec, sets, supervised(config.label_smoothing), config, config.lr, hardware, dataset.describe())
    predict_run(out, dataset, hardware)


if __name__ == "__main__":
    run(main, trains=True)
