"""A starter annealer. It splits a graph's vertices in two so that the cut edges weigh the most.

Input: N M, then M rows of `a b weight`. Output: each vertex's side.
"""

import math
import os
import random
import sys
import time


# ---- anneal-tuner: parameters and schedule ----
def param(name: str, fallback: float) -> float:
    return float(os.environ.get(name, fallback))


T0, paramA, paramB = param("T0", 100), param("paramA", 1), param("paramB", 4)


def temperature(progress: float) -> float:
    return T0 * (1 - progress) ** paramA * 2 ** (-progress * paramB)


# ---- end ----


# ---- anneal-tuner: optional trace ----
class Trace:
    def __init__(self) -> None:
        self.on, self.lines = param("ANNEAL_TRACE", 0) == 1, 0
        self.moves: dict[str, tuple[int, int, float]] = {}

    def count(self, name: str, accepted: bool, gain: float) -> None:
        """After each try. `gain` is the improvement: negative if the step makes things worse."""
        if self.on:
            tries, taken, total = self.moves.get(name, (0, 0, 0))
            self.moves[name] = (tries + 1, taken + accepted, total + (gain if accepted else 0))

    def step(self, progress: float, score: float) -> None:
        """Whenever progress is updated, and with 1 at the end."""
        if self.on and int(progress * 32) > self.lines:
            counts = [f"{name}={t},{a},{g}" for name, (t, a, g) in self.moves.items()]
            print(f"[TRACE] progress={progress:.4f} cost={score}", *counts, file=sys.stderr)
            self.lines, self.moves = int(progress * 32), dict.fromkeys(self.moves, (0, 0, 0))


trace = Trace()
# ---- end ----


def main() -> None:
    started = time.perf_counter()
    iterations, time_limit = param("ITERATIONS", 0), param("TIME_LIMIT", 0.05)
    mix_flip, mix_pair = param("mix_flip", 0.5), param("mix_pair", 0.5)
    rng = random.Random(int(param("SEED", 0)))

    n, m = map(int, input().split())
    edges = [tuple(map(int, input().split())) for _ in range(m)]
    neighbours: list[list[tuple[int, int]]] = [[] for _ in range(n)]
    for a, b, weight in edges:
        neighbours[a].append((b, weight))
        neighbours[b].append((a, weight))
    side = [0] * n

    def flip(vertex: int) -> int:
        """Move a vertex to the other side, and return the change in score."""
        side[vertex] ^= 1
        return sum(w if side[vertex] != side[other] else -w for other, w in neighbours[vertex])

    score = tried = 0
    while not iterations or tried < iterations:
        if tried % 128 == 0:
            spent = time.perf_counter() - started
            progress = tried / iterations if iterations else spent / time_limit
            if progress >= 1:
                break
            T = temperature(progress)
            trace.step(progress, score)
        # Flip one vertex, or both ends of an edge.
        pair = rng.random() * (mix_flip + mix_pair) < mix_pair
        vertices = rng.choice(edges)[:2] if pair else (rng.randrange(n),)
        gain = sum(map(flip, vertices))
        accepted = gain >= T * math.log(1 - rng.random())
        if accepted:
            score += gain
        else:
            for vertex in vertices:
                flip(vertex)
        trace.count("pair" if pair else "flip", accepted, gain)
        tried += 1
    trace.step(1, score)

    print(*side, sep="\n")
    print(f"Score = {score}", file=sys.stderr)


if __name__ == "__main__":
    main()
