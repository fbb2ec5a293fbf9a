"""The peers' times to a gap that our certificate confirms. The certificate is never charged.

Each peer is helped by hindsight: it stops as soon as its answer is good enough, and the search for
that moment is free.
"""

import math
import time

import cvxpy
import numpy as np
import pymanopt

from sdpstudy import UnitDiagonal
from sdpstudy.sdp.certificate import Certificate
from sdpstudy.sdp.conic import ConicProblem, pairing
from sdpstudy.sdp.matrices import dense
from sdpstudy.sdp.mixing import certify

RANKS = (2, 4, 8, 12, 16, 24, 32)


class _Finished(Exception):
    pass


def pymanopt_seconds(cost, tol, limit=20.0):
    """For each of `RANKS`, the time of trust regions on a factor; infinite where they fail."""
    return {rank: _trust_regions(cost, rank, tol, limit) for rank in RANKS}


def _trust_regions(cost, rank, tol, limit):
    """Seconds to the first iterate that is certified, or infinity."""
    n, real_width = cost.shape[0], rank * (2 if cost.dtype.kind == "c" else 1)
    iterates, latest = [], {}

    def factor(point):  # pymanopt's oblique manifold has unit columns, and is real
        return np.ascontiguousarray(point.T).view(cost.dtype)

    def product(point):
        return (cost @ factor(point)).view(float).T

    def evaluated(point):  # one product serves the cost, the gradient and every Hessian step
        if latest.get("point") is not point:
            pull = product(point)
            latest.update(point=point, pull=pull, diagonal=np.einsum("ij,ij->j", pull, point))
        return latest["pull"], latest["diagonal"]

    manifold = pymanopt.manifolds.Oblique(real_width, n)

    @pymanopt.function.numpy(manifold)
    def objective(point):
        return -evaluated(point)[1].sum() / 2

    @pymanopt.function.numpy(manifold)
    def gradient(point):
        iterates.append((time.perf_counter() - began, point))
        if iterates[-1][0] > limit:
            raise _Finished
        pull, diagonal = evaluated(point)
        return diagonal * point - pull

    @pymanopt.function.numpy(manifold)
    def hessian(point, direction):
        return manifold.projection(point, evaluated(point)[1] * direction - product(direction))

    problem = pymanopt.Problem(
        manifold, objective, riemannian_gradient=gradient, riemannian_hessian=hessian
    )
    start = np.random.default_rng(0).standard_normal((n, real_width)).T
    start /= np.linalg.norm(start, axis=0)
    norm = Certificate(cost, UnitDiagonal(), tol).cost_norm
    optimizer = pymanopt.optimizers.TrustRegions(verbosity=0, min_gradient_norm=1e-2 * tol * norm)
    began = time.perf_counter()
    try:
        optimizer.run(problem, initial_point=start)
    except _Finished:
        iterates.pop()
    # The gap need not fall steadily, so look a few iterates past the last failure.
    seconds, failures = math.inf, 0
    for elapsed, point in reversed(iterates):
        certificate = Certificate(cost, UnitDiagonal(), tol)
        certify(certificate, factor(point))
        seconds, failures = (elapsed, 0) if certificate.closed else (seconds, failures + 1)
        if failures == 3:
            break
    return seconds


def conic_seconds(cost, constraint, tol, solver="scs", limit=120.0):
    """Seconds in CVXPY and the solver, and whether that reached the gap within about `limit`."""

    def build():
        certificate = Certificate(cost, constraint, tol)
        return ConicProblem(certificate), lambda conic: conic.certify() or certificate.closed

    return _tighten(build, solver, limit)


def single_sdp_seconds(draw, bracket, limit=120.0):
    """r̂ = max{2N : E ≤ 2N} as one problem for SCS, timed until its value is within 1%.

    `bracket` is a much tighter one of ours. The peer's value only has to be right, not proven.
    """
    allowed = max(0.01 * bracket.lower, bracket.floor)

    def build():
        noise = dense(draw.cost - draw.expected)
        conic = ConicProblem(Certificate(noise, draw.constraint, 1.0))
        gain = pairing(noise, conic.Z - draw.oracle)
        risk = pairing(dense(draw.expected), draw.oracle - conic.Z)
        localised = risk / conic.unit <= 2 * gain / conic.unit
        conic.problem = cvxpy.Problem(
            conic.problem.objective, [*conic.problem.constraints, localised]
        )
        return conic, lambda _: bracket.lower - allowed <= 2 * gain.value <= bracket.upper + allowed

    return _tighten(build, "scs", limit)


def _tighten(build, solver, limit):
    """Halve the solver's tolerance until its answer is good, then try that tolerance from cold.

    CVXPY's set-up is charged once. A restart loses SCS its acceleration, hence the second run.
    """
    best, accuracy = (math.inf, False), 2e-2
    for _ in range(2):
        began = time.perf_counter()
        conic, is_good = build()
        seconds, runs = time.perf_counter() - began, 0
        while accuracy > 1e-12:
            began = time.perf_counter()
            setting = "time_limit_secs" if solver == "scs" else "time_limit"
            conic.run(solver, accuracy, 10**6, **{setting: max(limit - seconds, 1e-3)})
            elapsed = time.perf_counter() - began
            seconds += conic.problem.solver_stats.solve_time if runs else elapsed
            runs += 1
            if (good := is_good(conic)) or seconds >= limit:
                break
            accuracy /= 2
        best = min(best, (seconds, bool(good))) if good or not best[1] else best
        if runs == 1 or not good:
            break
        limit = seconds
    return best
