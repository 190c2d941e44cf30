"""Quadratic assignment: give each facility a site, at the least sum of flow times distance."""

from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, jit

State = namedtuple("State", "site price flow out back")  # back is out, the distances, transposed
DEFAULTS = {"T0": 0.8, "paramA": 1.0, "paramB": 0.5, "mix_swap": 0.9, "mix_rotate": 0.1}


def read(path):  # QAPLIB: n, the flows, the distances
    n, *entries = path.read_text(encoding="utf-8-sig").replace(",", " ").split()
    return np.array(entries, float).reshape(2, int(n), int(n))


def generate(seed):
    return np.random.default_rng(seed).integers(0, 100, (2, 30, 30)).astype(float)


def features(instance):
    return {"size": len(instance[0])}


def scale(instance):  # about the size of a swap's delta
    return instance[0].std() * instance[1].std() * len(instance[0]) ** 0.5 or 1.0


def start(instance, seed):  # price[i, a] is what i would pay at site a if nothing else moved
    flow, out = instance
    site = np.random.default_rng(seed).permutation(len(flow))
    return State(site, flow @ out.T[site] + flow.T @ out[site], flow, out, out.T.copy())


@jit
def cost(state):
    return (state.flow * state.out[state.site][:, state.site]).sum()


@jit
def shift(state, step, movers, sites):
    """Send some facilities to each other's sites, if the step accepts it."""
    site, price, flow, out, back = state
    delta = 0.0
    for x in range(len(movers)):
        i, old, new = movers[x], site[movers[x]], sites[x]
        delta += price[i, new] - price[i, old]
        for y in range(len(movers)):  # The prices took the other movers to stand still.
            j, was, now = movers[y], site[movers[y]], sites[y]
            delta += flow[i, j] * (out[new, now] - out[new, was] - out[old, now] + out[old, was])
    if not accepts(step, delta):
        return REJECTED
    for x in range(1, len(movers)):
        i, j, a, b = movers[x - 1], movers[x], site[movers[x - 1]], site[movers[x]]
        for k in range(len(site)):
            sent, got = flow[k, i] - flow[k, j], flow[i, k] - flow[j, k]
            for c in range(len(site) if sent or got else 0):
                price[k, c] += sent * (back[b, c] - back[a, c]) + got * (out[b, c] - out[a, c])
        site[i], site[j] = b, a
    return delta


@jit
def swap(state, rng, step):
    site, n = state.site, len(state.site)
    i, j = below(rng, n), below(rng, n)
    return REJECTED if i == j else shift(state, step, (i, j), (site[j], site[i]))


@jit
def rotate(state, rng, step):
    site, n = state.site, len(state.site)
    i, j, k = below(rng, n), below(rng, n), below(rng, n)
    sites = site[j], site[k], site[i]
    return REJECTED if i in (j, k) or j == k else shift(state, step, (i, j, k), sites)


MOVES = [swap, rotate]
