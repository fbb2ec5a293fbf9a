"""From a draw to the SDP estimator, its errors and the fixed point: what all SDP models share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.model import Model, Options, Output, Record
from sdpstudy.sdp.constraints import ConstraintSet, UnitDiagonal
from sdpstudy.streams import Streams
from sdpstudy.theory.general import localisation_bounds
from sdpstudy.theory.statements import Bound

if TYPE_CHECKING:
    from sdpstudy.sdp.solution import Solution

# Recovery is exact when every entry is this close to the oracle's.
_EXACT = 0.01
_TIGHTENING_ITERATIONS = 10_000

_ESTIMATOR_OUTPUTS = (
    Output("excess_risk", "excess risk", better="lower"),
    Output("noise_gain", "noise gain"),
    Output("l1_error", "entrywise ℓ₁ error", better="lower"),
    Output("frobenius_error", "Frobenius error", better="lower"),
    Output("exact_recovery", "exact recovery", better="higher", kind="rate"),
    Output("objective", "objective"),
    Output("objective_bound", "upper bound on the objective"),
    Output("gap", "relative duality gap", kind="diagnostic"),
    Output("certified", "certified", kind="diagnostic"),
    Output("solution_rank", "rank of the solution", kind="diagnostic"),
    Output("iterations", "solver iterations", kind="diagnostic"),
    Output("solve_seconds", "solve time (s)", kind="diagnostic"),
)
_FIXED_POINT_OUTPUTS = (
    Output("fixed_point", "fixed point r̂ (upper end)"),
    Output("fixed_point_lower", "fixed point r̂ (lower end)"),
    Output("global_complexity", "global complexity"),
)


@dataclass(frozen=True, eq=False)
class Draw:
    """One sample. `oracle` is a dense maximiser of <`expected`, Z> over `constraint`.

    The solver sees only `cost` and `constraint`; `cost` and `expected` may be SciPy sparse.
    `data` and `truth` are the model's own, for its algorithms and scores.
    """

    data: Any
    cost: Any
    expected: Any
    oracle: np.ndarray
    constraint: ConstraintSet
    truth: Any = None


class SdpModel(Model):
    """A model whose estimator maximises <cost, Z> over a set. It has only to sample a draw."""

    headline = "excess_risk"

    @abstractmethod
    def sample(self, streams: Streams) -> Draw:
        """One draw, taking all its randomness from `streams`."""

    def scores(self) -> Sequence[Output]:
        """The model's own outputs."""
        return ()

    def score(self, draw: Draw, solution: Solution, streams: Streams) -> Mapping[str, ArrayLike]:
        """A value for each of `scores`."""
        return {}

    def outputs(self, options: Options) -> Sequence[Output]:
        measured = _FIXED_POINT_OUTPUTS if options.fixed_point else ()
        return (*self.scores(), *_ESTIMATOR_OUTPUTS, *measured)

    def check_options(self, options: Options) -> None:
        # The general solvers' memory depends on n alone, which most models have as a field.
        if options.solver != "auto" and isinstance(n := getattr(self, "n", None), int):
            from sdpstudy.sdp.solve import check_size

            check_size(n, UnitDiagonal(), options.solver)

    def bounds(
        self, draws: Mapping[str, np.ndarray], failure_probability: float
    ) -> Sequence[Bound]:
        return localisation_bounds(draws)

    def trial(self, streams: Streams, options: Options) -> Record:
        draw = self.sample(streams)
        solution, values = estimate(draw, options)
        converged = solution.converged
        if options.fixed_point:
            from sdpstudy.theory.fixed_point import fixed_point

            bracket = fixed_point(
                draw.cost, draw.expected, draw.oracle, draw.constraint, solver=options.solver
            )
            values["fixed_point"], values["fixed_point_lower"] = bracket.upper, bracket.lower
            values["global_complexity"] = bracket.global_complexity
            converged &= bracket.converged
        return Record(
            {**values, **self.score(draw, solution, streams)},
            converged,
            {"draw": draw, "solution": solution},
        )


def estimate(draw: Draw, options: Options) -> tuple[Solution, dict[str, float]]:
    """The estimator for a draw, and how it compares with the oracle."""
    from sdpstudy.sdp.matrices import dense, inner

    solution = _solve_decisively(draw, options)
    error = solution.Z - dense(draw.oracle)
    distances = np.abs(error)
    excess_risk = -inner(dense(draw.expected), error)
    return solution, {
        "excess_risk": excess_risk,
        "noise_gain": inner(dense(draw.cost), error) + excess_risk,
        "l1_error": distances.sum(),
        "frobenius_error": float(np.linalg.norm(distances)),
        "exact_recovery": distances.max() <= _EXACT,
        "objective": solution.value,
        "objective_bound": solution.bound,
        "gap": solution.gap,
        "certified": solution.certified,
        "solution_rank": solution.rank,
        "iterations": solution.iterations,
        "solve_seconds": solution.seconds,
    }


def _solve_decisively(draw: Draw, options: Options) -> Solution:
    """Solve, and tighten the tolerance up to a hundredfold while exact recovery is in doubt.

    A small gap does not pin the entries where the objective is flat. The oracle only decides when
    to stop: the solver never sees it.
    """
    from sdpstudy.sdp.matrices import dense, inner
    from sdpstudy.sdp.solve import LEAST_TOL, solve

    settings: dict[str, Any] = {"solver": options.solver, "max_iterations": options.max_iterations}
    tol = options.tol or draw.constraint.default_tol
    solution = solve(draw.cost, draw.constraint, tol=tol, **settings)
    settings["max_iterations"] = options.max_iterations or _TIGHTENING_ITERATIONS
    for tighter in (tol / 10, tol / 100):
        if not solution.converged or solution.gap <= tighter or tighter < LEAST_TOL:
            continue
        largest_error = np.abs(solution.Z - draw.oracle).max()
        shortfall = solution.value - inner(dense(draw.cost), dense(draw.oracle))
        oracle_competes = shortfall <= solution.bound - solution.value
        if largest_error < _EXACT / 3 or (largest_error > 3 * _EXACT and not oracle_competes):
            break
        refined = solve(draw.cost, draw.constraint, tol=tighter, start=solution, **settings)
        solution = replace(
            refined if refined.converged else solution,
            iterations=solution.iterations + refined.iterations,
            seconds=solution.seconds + refined.seconds,
        )
        if not refined.converged:
            break
    return solution
