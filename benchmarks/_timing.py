"""What the benchmarks share: timing two functions side by side, and printing the ratio."""

import time
from collections.abc import Callable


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
