"""Our solvers against their peers, on one thread, at the same certified gap. Run it alone.

Instances come from fresh seeds, evenly over each study's grid, and the cells at the transition are
listed apart. A peer that runs out of time is charged only the limit, which understates its time.
"""

import argparse
import itertools
import math
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peers
import scipy.sparse
from threadpoolctl import threadpool_limits

import sdpstudy
from sdpstudy.sdp import certificate
from sdpstudy.study.config import load_study

GSET = ("G1", "G11", "G14", "G22", "G32", "G53", "G55")


def draws(study, overrides, count, seed):
    """`count` cells spread evenly over the grid, and one draw from each."""
    cells = list(load_study([f"+study={study}", *overrides.split()]).cells())
    for at in ((np.arange(count) + 0.5) * len(cells) / count).astype(int):
        model = cells[at]
        label = " ".join(f"{key}={value}" for key, value in model.draw_parameters().items())
        yield f"{study} {label}", model.sample(model.streams(seed, 0))


def median_seconds(work):
    """The median of three runs, or one run if that is long."""
    times = []
    while len(times) < 3 and sum(times) < 2:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
        assert result.converged, result
    return statistics.median(times)


def summarise(work, peer, timings):
    """Log each instance's (label, our seconds, the peer's), and return the table's row."""
    ratios = []
    for label, ours, theirs in timings:
        ratios.append(theirs / ours)
        print(f"  {label}: {ours:.4f} s, {peer} {theirs:.3f} s, {ratios[-1]:.1f}×", flush=True)
    mean, worst = statistics.geometric_mean(ratios), min(ratios)
    print(row := f"| {work} | {peer} | {len(ratios)} | {mean:.1f}× | {worst:.1f}× |", flush=True)
    return row


def against_conic(instances, solver, limit):
    for label, draw in instances:
        ours = median_seconds(lambda draw=draw: sdpstudy.solve(draw.cost, draw.constraint))
        theirs, reached = peers.conic_seconds(draw.cost, draw.constraint, 1e-4, solver, limit)
        yield label + ("" if reached else " (peer out of time)"), ours, theirs


def entrywise(seed, limit):
    rows = {
        "signed, n = 200": [("ssbm", "grid.n=200", 7)],
        "signed, n = 200, transition": [
            ("ssbm", f"grid.n=200 grid.eta={eta} grid.delta={delta}", 1)
            for eta, delta in [(0.13, 0.25), (0.2, 0.4), (0.28, 0.75)]
        ],
        "signed, n = 500": [("ssbm", "grid.n=500", 4)],
        "signed, n = 500, transition": [("ssbm", "grid.n=500 grid.eta=0.3 grid.delta=0.4", 1)],
        "communities, dense, n = 200": [("sbm", "grid.n=200", 5)],
        "communities, n = 200, transition": [("sbm", "grid.n=200 grid.a=6,8 grid.b=2", 2)],
        "communities, sparse, n = 200": [("sbm_sparse", "grid.n=200", 4)],
        "communities, dense, n = 500": [("sbm", "grid.n=500", 2)],
        "communities, sparse, n = 500": [("sbm_sparse", "grid.n=500", 2)],
    }
    for work, parts in rows.items():
        instances = itertools.chain.from_iterable(draws(*part, seed) for part in parts)
        yield summarise(work, "SCS", against_conic(instances, "scs", limit))


def clarabel(seed, limit):
    for n, count in ((50, 4), (100, 2)):
        instances = draws("ssbm", f"grid.n={n}", count, seed)
        yield summarise(f"signed, n = {n}", "Clarabel", against_conic(instances, "clarabel", limit))


def against_pymanopt(work, instances, tol, seconds):
    """Two rows: one rank for all the instances, as ours has, and the best rank for each."""
    timings = [
        (label, seconds(cost, tol), peers.pymanopt_seconds(cost, tol)) for label, cost in instances
    ]
    rank = min(peers.RANKS, key=lambda rank: sum(math.log(each[2][rank]) for each in timings))
    for peer, pick in (
        (f"pymanopt, rank {rank}", lambda times: times[rank]),
        ("pymanopt, best rank each", lambda times: min(times.values())),
    ):
        yield summarise(work, peer, [(label, ours, pick(times)) for label, ours, times in timings])


def with_certificate(cost, tol):
    return median_seconds(lambda: sdpstudy.solve(cost, sdpstudy.UnitDiagonal(), tol=tol))


def without_certificate(cost, tol):
    """Our time less that of the factorisations, which is logged."""
    spent, factorise = [], certificate.cholesky

    def timed(matrix):
        began = time.perf_counter()
        factors = factorise(matrix)
        spent[-1] += time.perf_counter() - began
        return factors

    def once():
        spent.append(0.0)
        return sdpstudy.solve(cost, sdpstudy.UnitDiagonal(), tol=tol)

    certificate.cholesky = timed
    total = median_seconds(once)
    certificate.cholesky = factorise
    print(f"  n={cost.shape[0]}: certificate {statistics.median(spent):.4f} s")
    return total - statistics.median(spent)


def unit_diagonal(seed, limit):
    rows = {
        "MAX-CUT, n = 500": [("maxcut_paper", "", 11)],
        "MAX-CUT, n = 500, transition": [("maxcut_paper", "grid.eta=0.85 grid.delta=0.2,0.3", 2)],
        "synchronization, n = 500": [("sync_additive_paper", "", 7), ("sync_outlier_paper", "", 7)],
        "synchronization, n = 500, transition": [
            ("sync_additive_paper", "grid.sigma=7,8 grid.p=0.15", 2)
        ],
    }
    for work, parts in rows.items():
        instances = [(label, draw.cost) for part in parts for label, draw in draws(*part, seed)]
        yield from against_pymanopt(work, instances, 1e-6, with_certificate)


def gset(seed, limit):
    if "SDPSTUDY_DATA" not in os.environ:
        yield "| Gset | skipped: SDPSTUDY_DATA must hold gset/G1.txt and the others | | | |"
        return
    folder, instances = Path(os.environ["SDPSTUDY_DATA"], "gset"), []
    for name in GSET:
        graph = sdpstudy.read_graph(folder / f"{name}.txt").matrix
        instances.append((name, (scipy.sparse.diags_array(graph.sum(axis=1)) - graph).tocsr() / 4))
    yield from against_pymanopt("Gset G1 to G55", instances, 1e-5, without_certificate)


def fixed_point(seed, limit):
    timings, plain = [], []
    for study, count in (("ssbm", 11), ("sbm", 5)):
        for label, draw in draws(study, "grid.n=100", count, seed):
            problem = draw.cost, draw.expected, draw.oracle, draw.constraint
            if not np.any(np.abs(draw.cost - draw.expected) > 1e-12):
                continue  # no noise, so nothing to solve
            ours = median_seconds(lambda problem=problem: sdpstudy.fixed_point(*problem))
            plain.append(median_seconds(lambda d=draw: sdpstudy.solve(d.cost, d.constraint)))
            reference = sdpstudy.fixed_point(*problem, rtol=0.003)
            timings.append((label, ours, peers.single_sdp_seconds(draw, reference, limit)[0]))
    yield summarise("r̂ to 1%, n = 100", "one SDP in SCS", timings)
    solves = sum(ours for _, ours, _ in timings) / sum(plain)
    yield f"| r̂ to 1%, n = 100 | costs {solves:.1f} plain solves | {len(plain)} | | |"


def whole_study(seed, limit):
    def seconds(solver):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sdpstudy", "+study=ssbm", f"solver={solver}"]
            command += ["grid.eta=0,0.1,0.2,0.3,0.4", "grid.delta=0.4,0.8"]
            began = time.perf_counter()
            subprocess.run([*command, f"seed={seed}"], cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - began

    timing = "400 trials", seconds("auto"), seconds("scs")
    yield summarise("`ssbm` subgrid, through the command", "`solver=scs`", [timing])


def compile_seconds():
    """Each solver's first call with an empty cache, as in a new install."""
    program = (
        "import time, numpy as np, sdpstudy as s; s.solve; A = np.ones((9, 9)); "
        "began = time.perf_counter(); s.solve(A, s.{}()); print(time.perf_counter() - began)"
    )
    for name in ("NonnegativeUnitDiagonal", "UnitDiagonal"):
        with tempfile.TemporaryDirectory() as cache:
            printed = subprocess.check_output(
                [sys.executable, "-c", program.format(name)],
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
            )
        yield f"Compiling for {name}, once: {float(printed):.1f} s."


def main():
    parts = [entrywise, unit_diagonal, gset, fixed_point, whole_study, clarabel]
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--limit", type=float, default=60, help="seconds for one run of a peer")
    arguments = parser.parse_args()
    print(f"seed {arguments.seed}")
    rows = [
        row
        for part in parts
        if part.__name__ in arguments.only
        for row in part(arguments.seed, arguments.limit)
    ]
    print("\n| work | peer | cells | geometric mean | worst cell |\n|---|---|--:|--:|--:|")
    print(*rows, "", *compile_seconds(), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
