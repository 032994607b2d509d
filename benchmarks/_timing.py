"""What the benchmarks share: a slide to work on, and timing two functions side by side."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from helpers.simulate.tau_slides import Settings, write_cohort


def side_by_side(
    step: str, ours: Callable[[], object], peer: Callable[[], object], amount: float, unit: str, repeats: int = 3
) -> None:
    """Run both in turn, and print each one's best rate. The caller has already checked that they agree."""
    best = [float("inf")] * 2
    for _ in range(repeats):
        for at, function in enumerate((ours, peer)):
            start = time.perf_counter()
            function()
            best[at] = min(best[at], time.perf_counter() - start)
    our_rate, peer_rate = (amount / seconds for seconds in best)
    print(f"{step}: ours {our_rate:,.0f} {unit}/s, peer {peer_rate:,.0f} {unit}/s, {our_rate / peer_rate:.1f}x")


def slide_to_time(scratch: Path) -> Path:
    """Return the slide named on the command line, or else write a simulated 8192 px section into `scratch`."""
    if len(sys.argv) > 1:
        return Path(sys.argv[1])
    write_cohort(scratch, Settings(cases=(1, 0, 0), width_px=8192, seed=7))
    return scratch / "sim-01.svs"
