"""Alerts on drives assembled from the test drivers' stills. Run it in a built workspace.

Each drive alternates a driver's safe frames with one distraction's. The stills are not consecutive, so these
figures describe assembled drives, not real ones.
"""

import numpy as np
import typer

from benchmarks.robustness import held_out
from vitdd import Predictor
from vitdd.base import paths
from vitdd.runtime.policy import Policy, Watch

SAFE_S, DISTRACTED_S, FPS = 40, 8, 10
# Real errors come in runs, so each still is held for a second and not redrawn for every frame.
HOLD_S = 1


def main(seeds: int = 5) -> None:
    test = held_out()
    for file in (paths.STUDENT_ONNX, paths.EDGE_ONNX):
        predictor = Predictor(file)
        judged = dict(zip(test["file"], predictor.stream(test["file"]), strict=True))
        delays, named, false, camera, scripted = [], 0, 0, 0, 0
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            for _, frames in test.sort("driver", "activity").group_by("driver", maintain_order=True):
                stills = {
                    name: part["file"].to_list() for (name,), part in frames.group_by("activity", maintain_order=True)
                }
                safe = stills.pop("safe")
                for activity, files in stills.items():
                    script = [*rng.choice(safe, SAFE_S // HOLD_S), *rng.choice(files, DISTRACTED_S // HOLD_S)]
                    watch, alerts = Watch(Policy(), predictor.classes), []
                    for frame, still in enumerate(np.repeat(script, HOLD_S * FPS)):
                        alerts += watch.update(frame / FPS, judged[still].status, judged[still].probabilities)
                    driver = [alert for alert in alerts if alert.kind in predictor.classes]
                    scripted, camera = scripted + 1, camera + len(alerts) - len(driver)
                    false += sum(alert.time_s < SAFE_S and alert.level == 1 for alert in driver)
                    if hits := [alert for alert in driver if alert.time_s >= SAFE_S]:
                        delays.append(hits[0].time_s - SAFE_S)
                        named += hits[-1].kind == activity
        hours = scripted * SAFE_S / 3600
        print(
            f"{file}, {scripted} assembled drives: recall {len(delays) / scripted:.3f} (rightly named "
            f"{named / scripted:.3f}), time to alert {np.median(delays):.1f} s "
            f"(90%: {np.quantile(delays, 0.9):.1f} s), "
            f"{false / hours:.1f} false alerts an hour in {hours:.1f} safe hours, "
            f"{camera} camera alerts"
        )


if __name__ == "__main__":
    typer.run(main)
