"""Alerts at each sensitivity, on drives assembled from held-out drivers' stills. Run it in a built workspace.

The stills are not consecutive, so these figures describe assembled drives, not real ones.
"""

from typing import get_args

import typer

from benchmarks.robustness import held_out
from vitdd import Monitor, Predictor
from vitdd.base import paths
from vitdd.runtime.alerts.assembled import Drive, assemble
from vitdd.runtime.alerts.policy import Sensitivity
from vitdd.runtime.alerts.scoring import AlertScores
from vitdd.runtime.predictor import Look

FPS = 10


def main(seeds: int = 10, split: str = "test") -> None:
    """Print a Markdown table."""
    frames = held_out(split)
    activities, drivers = frames["activity"].to_list(), frames["driver"].to_list()
    drives = [drive for seed in range(seeds) for drive in assemble(activities, drivers, seed)]
    print(f"{len(drives)} assembled drives of the {split} drivers")
    print("| File | Sensitivity | Recall | Rightly named | False alerts an hour | Median delay | Camera alerts |")
    print("|---|---|---|---|---|---|---|")
    for file in (paths.EDGE_ONNX, paths.STUDENT_ONNX):
        predictor = Predictor(file)
        looks = [Look(prediction) for prediction in predictor.stream(frames["file"])]
        for sensitivity in get_args(Sensitivity):
            scores, camera_alerts = _score(drives, looks, predictor, sensitivity)
            named, delay = scores.named / scores.distractions, scores.to_json()["median_delay_s"]
            figures = f"{scores.recall:.3f} | {named:.3f} | {scores.false_per_hour:.1f} | {delay} s | {camera_alerts}"
            print(f"| `{file.name}` | `{sensitivity}` | {figures} |", flush=True)


def _score(
    drives: list[Drive], looks: list[Look], predictor: Predictor, sensitivity: Sensitivity
) -> tuple[AlertScores, int]:
    scores, camera_alerts = AlertScores(), 0
    for drive in drives:
        monitor = Monitor(predictor, sensitivity)
        for frame in range(FPS * len(drive.rows)):
            monitor.take(looks[drive.rows[frame // FPS]], frame / FPS)
        events = monitor.finish()
        scores.add(drive.truth, [alert for event in events for alert in event.alerts], monitor.watch.counted)
        camera_alerts += sum(len(event.alerts) for event in events if not event.is_distraction)
    return scores, camera_alerts


if __name__ == "__main__":
    typer.run(main)
