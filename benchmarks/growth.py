"""Time and peak memory as n grows tenfold, with fitted exponents; and the gain from all cores.

Each solve has a process of its own, so that its peak memory is its own.
"""

import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_limits

from sdpstudy import UnitDiagonal, solve  # loads SciPy's BLAS, so that the limits reach it
from sdpstudy.problems import BUILT_IN


def drawn(name, **parameters):
    model = BUILT_IN[name](**parameters)
    draw = model.sample(model.streams(0, 0))
    return draw.cost, draw.constraint, None


def signed(n):
    """Between detection and exact recovery at every n, where the optimum has high rank."""
    return drawn("signed", n=n, eta=0.25, delta=min(1, 60 / n))


def communities(n):
    return drawn("community", n=n, scaling="sparse", a=10, b=2)


def sparse_maxcut(n):
    """A random graph of mean degree 5, like G55."""
    ends = np.random.default_rng(0).integers(n, size=(2, 5 * n // 2))
    graph = scipy.sparse.csr_array((np.ones(ends.shape[1]), ends), shape=(n, n))
    graph = graph + graph.T
    return (scipy.sparse.diags_array(graph.sum(axis=1)) - graph) / 4, UnitDiagonal(), 1e-5


SIZES = {
    signed: (200, 500, 1000, 2000),
    communities: (200, 500, 1000, 2000),
    sparse_maxcut: (10_000, 30_000, 100_000),
}


def measure(problem, n, threads):
    cost, constraint, tol = problem(n)
    with threadpool_limits(threads):
        solution = solve(cost, constraint, tol=tol)
    status = "certified" if solution.certified else "converged" if solution.converged else "stopped"
    return solution.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, status


def alone(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main():
    cores = len(os.sched_getaffinity(0))
    print("| problem | n | seconds | peak GB | |\n|---|--:|--:|--:|---|")
    for problem, sizes in SIZES.items():
        name, rows = problem.__name__, []
        for n in sizes:
            rows.append(row := alone(problem, n, 1))
            print(f"| {name} | {n:,} | {row[0]:.2f} | {row[1]:.2f} | {row[2]} |", flush=True)
        seconds, memory, _ = zip(*rows, strict=True)
        powers = [np.polyfit(np.log(sizes), np.log(each), 1)[0] for each in (seconds, memory)]
        gain = seconds[-1] / alone(problem, sizes[-1], cores)[0]
        print(
            f"| {name} | exponent | {powers[0]:.1f} | {powers[1]:.1f} | "
            f"{gain:.1f}× on {cores} cores at n = {sizes[-1]:,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
