"""SCS and Clarabel, through CVXPY.

Choose them as an independent check, or for a set that has no solver of its own. Clarabel is
accurate but its memory grows as n⁴; SCS reaches a few hundred nodes.

Neither solver's word is taken. The point is repaired and the bound proven as for any other solver,
and the solver is run again with a tighter tolerance until the certificate closes.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import cvxpy
import numpy as np
from cvxpy.constraints import Equality, Inequality

from sdpstudy.errors import InputError
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.constraints import UnitDiagonal
from sdpstudy.sdp.matrices import dense, factorise, inner
from sdpstudy.sdp.progress import Progress

# What rounding can add to a constraint for each entry of Z, relative to the largest.
_ROUNDING = 1e-13


def matrix_variable(like: np.ndarray) -> cvxpy.Variable:
    is_complex = np.iscomplexobj(like) and len(like) > 1
    return cvxpy.Variable(like.shape, hermitian=is_complex, symmetric=not is_complex)


def pairing(matrix: np.ndarray, Z: cvxpy.Expression) -> cvxpy.Expression:
    """<matrix, Z>."""
    total = cvxpy.sum(cvxpy.multiply(matrix.conj(), Z))
    return cvxpy.real(total) if total.is_complex() else total


class ConicProblem:
    """max <cost, Z> over a certificate's set, as CVXPY holds it."""

    def __init__(self, certificate: Certificate) -> None:
        self.certificate = certificate
        self.cost = dense(certificate.cost)
        # The solvers' tolerances are partly absolute, so they get rows of norm about 1.
        self.unit = certificate.cost_norm / np.sqrt(len(self.cost)) or 1.0
        self.Z = matrix_variable(self.cost)
        self.stated = certificate.constraint.constraints(self.Z)
        if any(other is not self.Z for each in self.stated for other in each.variables()):
            raise InputError(
                f"The constraints of {type(certificate.constraint).__name__} use a variable of "
                "their own. State them in Z alone, so that a point can be checked against them."
            )
        self.problem = cvxpy.Problem(
            cvxpy.Maximize(pairing(self.cost / self.unit, self.Z)), [self.Z >> 0, *self.stated]
        )

    def run(self, solver: str, accuracy: float, max_iterations: int, **settings: Any) -> int:
        """Call the solver once, carrying on from its last answer, and count its iterations."""
        if solver == "scs":
            settings |= {"eps_abs": accuracy, "eps_rel": accuracy, "max_iters": max_iterations}
        else:
            settings |= dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], accuracy)
            settings["max_iter"] = max_iterations
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "may be inaccurate"
            self.problem.solve(solver=solver.upper(), warm_start=True, **settings)
        if self.problem.status in (cvxpy.INFEASIBLE, cvxpy.UNBOUNDED):
            raise InputError(
                f"{solver} finds the problem {self.problem.status}. Check that the constraints "
                f"of {type(self.certificate.constraint).__name__} leave a non-empty, bounded set."
            )
        return int(self.problem.solver_stats.num_iters or 0)

    def certify(self) -> None:
        """Offer the solver's last answer to the certificate."""
        certificate, constraint = self.certificate, self.certificate.constraint
        n, has_answer = len(self.cost), self.Z.value is not None
        factor = factorise(np.asarray(self.Z.value)) if has_answer else np.eye(n)
        repaired = constraint.repair(factor)
        Z = repaired @ repaired.conj().T
        violation = constraint.violation(Z) / (np.abs(Z).max() or 1.0)
        has_dual = all(
            isinstance(each, Equality | Inequality) and each.expr.is_affine()
            for each in self.stated
        ) and (type(constraint) is UnitDiagonal or not self.Z.is_complex())
        has_trace = constraint.trace_bound(n) is not None
        proven = has_dual and has_trace and violation <= _ROUNDING * n * n
        if not (proven and certificate.proven):
            # Without proof the best offer may be the most infeasible one, so the latest counts.
            certificate.value, certificate.bound = -np.inf, np.inf
        certificate.proven = proven
        certificate.offer_point(factor)
        if not has_answer:
            certificate.offer_bound(Dual(np.zeros(n), self.cost, 0.0))
        elif has_dual:
            certificate.offer_bound(self._lagrangian())
        else:
            certificate.bound = self.unit * np.asarray(self.problem.value).item()
        if not proven:
            # An infeasible point can pass the bound. That, like the violation, is still error.
            scale = max(abs(certificate.value), certificate.cost_norm)
            error = max(abs(certificate.bound - certificate.value), violation * scale)
            certificate.bound = certificate.value + error

    def _lagrangian(self) -> Dual:
        """The Lagrangian, which is affine in Z, at the solver's multipliers."""
        if self.Z.is_complex():  # CVXPY has no complex gradients, and only the diagonal is held
            multipliers = self.unit * np.atleast_1d(self.stated[0].dual_value)
            return Dual(multipliers, self.cost, multipliers.sum())
        penalty: Any = 0
        at_point = 0.0
        for constraint in self.stated:
            multiplier = self.unit * np.reshape(constraint.dual_value, constraint.shape)
            if isinstance(constraint, Inequality):
                multiplier = np.maximum(multiplier, 0)
            penalty += cvxpy.sum(cvxpy.multiply(multiplier, constraint.expr))
            # Not `penalty.value`: `upper_tri` evaluates to another shape than it declares.
            left, right = (np.reshape(side.value, side.shape) for side in constraint.args)
            at_point += float(np.sum(multiplier * (left - right)))
        gradient = penalty.grad[self.Z]
        gradient = np.reshape(gradient if np.isscalar(gradient) else dense(gradient), self.Z.shape)
        gradient = (gradient + gradient.T) / 2
        offset = inner(gradient, np.asarray(self.Z.value)) - at_point
        return Dual(np.zeros(len(gradient)), self.cost - gradient, offset)


def iterate(certificate: Certificate, solver: str, max_iterations: int) -> Iterator[Progress]:
    problem = ConicProblem(certificate)
    accuracy = certificate.tol if solver == "scs" else min(1e-8, certificate.tol / 100)
    iterations = 0
    while iterations < max_iterations and accuracy > 1e-14 and not certificate.closed:
        iterations += problem.run(solver, accuracy, max_iterations - iterations)
        problem.certify()
        yield Progress(iterations, certificate.gap)
        accuracy *= np.clip(certificate.tol / (2 * abs(certificate.gap) + 1e-300), 0.1, 0.5)
