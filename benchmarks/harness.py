"""Timing one side of a comparison in a process of its own, which may be a peer's interpreter.

A side is a function that does its untimed set-up and returns the work to be timed. This file needs no library, so
that any environment can run it.
"""

import importlib
import os
import pickle
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PEERS = {"lazyslide": "lazyslide==0.13.0", "tiatoolbox": "tiatoolbox==2.1.3"}  # they cannot share an environment
REPEAT_FOR_S, MOST_REPEATS = 6, 7


@dataclass(frozen=True)
class Timed:
    seconds: float  # the best of the repeats
    peak_gb: float  # of the whole process, libraries included
    output: Any


def peer_python(name: str) -> Path:
    """Return a peer's interpreter, making its environment on first use."""
    folder = Path(os.environ.get("PATHBOOK_PEERS", HERE / ".peers"), name)
    python, ready = folder / "bin" / "python", folder / ".installed"
    if not ready.exists():
        print(f"Installing {PEERS[name]} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEERS[name]], check=True)
        ready.touch()
    return python


def timed(side: str, *arguments: object, peer: str = "") -> Timed:
    """Time `module.function`. A peer gets PyTorch's own thread settings, not pathbook's."""
    environment = {key: value for key, value in os.environ.items() if key != "OMP_WAIT_POLICY"}
    command = [peer_python(peer) if peer else sys.executable, "-W", "ignore", __file__]
    done = subprocess.run(command, input=pickle.dumps((side, arguments)), capture_output=True, env=environment)
    if done.returncode:
        raise RuntimeError(f"{side} failed:\n{done.stderr.decode()}")
    return Timed(*pickle.loads(done.stdout))


def peak_gb(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def own_peak_gb() -> float:
    """On Linux, `getrusage` would also count the parent as it was when this process started."""
    if sys.platform != "linux":
        return peak_gb(resource.RUSAGE_SELF)
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e6


def main() -> None:
    side, arguments = pickle.load(sys.stdin.buffer)
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the libraries print stays out of the answer
    module, _, function = side.partition(".")
    work, times = getattr(importlib.import_module(module), function)(*arguments), []
    while sum(times) < REPEAT_FOR_S and len(times) < MOST_REPEATS:
        start = time.perf_counter()
        output = work()
        times.append(time.perf_counter() - start)
    with answer:
        pickle.dump((min(times), max(own_peak_gb(), peak_gb(resource.RUSAGE_CHILDREN)), output), answer)


if __name__ == "__main__":
    main()
