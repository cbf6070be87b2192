"""Starting a training stage on several processes and machines, through torchrun."""

import logging
import os
import signal
import sys

from vitdd.base.errors import UserError
from vitdd.base.parallel import cores
from vitdd.training.config import Compute

WAIT_SECONDS = 600


def should_launch(compute: Compute) -> bool:
    """False in the processes that torchrun has started."""
    return compute.processes * compute.machines > 1 and "RANK" not in os.environ


def launch(compute: Compute, module: str, arguments: list[str]) -> None:
    """Run `python -m module` on each of this machine's processes, and wait for them."""
    meeting = _meeting(compute)
    # torchrun would give each process one thread.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cores() // compute.processes)))

    from torch.distributed import DistError, run
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    # A process that fails gives its own reason, which torchrun's report would bury.
    logging.disable(logging.ERROR)
    # Python's handler could not end the wait for other machines. torchrun sets its own once they have met.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        run.main([f"--nproc-per-node={compute.processes}", *meeting, "-m", module, *arguments])
    except SignalException:
        raise KeyboardInterrupt from None
    except ChildFailedError as error:
        if (failure := error.get_first_failure()[1]).exitcode < 0:
            print(file=sys.stderr)  # Its progress bar never ended its line.
            raise UserError(
                f"A training process was ended by {failure.signal_name()}, perhaps for lack of memory. "
                "Run the same command to go on."
            ) from None
        raise SystemExit(1) from None
    except DistError as error:
        raise UserError(
            f"The processes did not meet ({str(error).splitlines()[0].rstrip('.')}). Check compute.rendezvous, "
            "and that each machine runs this stage with its own NODE_RANK."
        ) from None


def _meeting(compute: Compute) -> list[str]:
    if compute.machines == 1:
        return ["--standalone"]
    # Ranks are fixed, not negotiated, so that the machine that runs DVC is the one that writes.
    rank, last = os.environ.get("NODE_RANK", "0"), compute.machines - 1
    if not rank.isdecimal() or int(rank) > last:
        raise UserError(f"NODE_RANK is {rank!r}, and compute.machines is {compute.machines}. Give one of 0 to {last}.")
    print(f"NODE_RANK {rank} of 0 to {last}: waiting for the others at {compute.rendezvous}", file=sys.stderr)
    return [
        f"--nnodes={compute.machines}",
        f"--node-rank={rank}",
        f"--rdzv-endpoint={compute.rendezvous}",
        f"--rdzv-conf=timeout={WAIT_SECONDS}",
    ]
