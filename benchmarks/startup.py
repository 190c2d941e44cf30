"""How soon the command answers, once its machine code is cached: python -m benchmarks.startup"""

import statistics
import subprocess
import sys
import time

from benchmarks.common import Targets

REPEATS = 5


def seconds(line: str) -> float:
    """Return the median wall time of a command, after a first use that may compile."""
    times = []
    for _ in range(REPEATS + 1):
        started = time.perf_counter()
        command = [sys.executable, "-m", "tuner", *line.split()]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def main() -> None:
    targets = Targets()
    targets.at_most("--help", seconds("--help"), 0.3, " s")
    for problem in ("tsp", "partition", "santa"):
        # The whole process, exit included, so annealing starts sooner than this.
        taken = seconds(f"solve {problem} generated:0 --iterations 1")
        targets.at_most(f"solve {problem}, one move", taken, 2, " s")
    targets.finish()


if __name__ == "__main__":
    main()
