"""Several seeds at once. The loop releases the GIL, so they are threads with one instance."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace

from solvers.annealing.anneal import OnProgress, Result

_POLL = 0.05  # seconds


def best_of_seeds(
    run: Callable[[int, OnProgress | None], Result],
    seeds: Sequence[int],
    on_progress: OnProgress | None,
) -> Result:
    """Return the best result of `run(seed, on_progress)`; of equal ones, the first seed's."""
    if len(seeds) == 1:
        return run(seeds[0], on_progress)
    latest = dict.fromkeys(seeds, (0.0, math.inf))
    stop = threading.Event()

    def watched(seed: int) -> Result:
        def note(progress: float, best: float) -> None:
            latest[seed] = (progress, best)
            if stop.is_set():  # Only the main thread receives Ctrl-C.
                raise KeyboardInterrupt

        return run(seed, note)

    with ThreadPoolExecutor(len(seeds)) as threads:
        futures = [threads.submit(watched, seed) for seed in seeds]
        try:
            while not any(f.done() and f.exception() for f in futures):
                if not wait(futures, _POLL, FIRST_EXCEPTION).not_done:
                    break
                progress, best = map(min, zip(*latest.values(), strict=True))
                if on_progress and (progress or math.isfinite(best)):
                    on_progress(progress, best)
        except KeyboardInterrupt:
            pass
        finally:
            stop.set()
    results = [future.result() for future in futures]
    interrupted = any(result.interrupted for result in results)
    return replace(min(results, key=lambda result: result.cost), interrupted=interrupted)
