"""An augmented Lagrangian method on a low-rank factor, for the entrywise sets.

It is the default for `NonnegativeUnitDiagonal` and `BoundedMass`. An iteration is two products of
an n × n matrix with the n × r factor, in single precision, and needs no eigendecomposition.

With Z = V Vᵀ, the diagonal constraint holds exactly, by projecting V's rows. Z ≥ 0 and the mass
have multipliers and a quadratic penalty. V takes Nesterov steps while the multipliers move a little
at every step. The penalty's curvature along a column of V goes with that column's size, which spans
six decades, so V is kept on its principal axes and each entry has its own step length.

The iteration has no convergence proof, and needs none: the certificate judges the result. Its
constants were tuned on block models, and the speed changes little within a third of each.
"""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import scipy.linalg

from sdpstudy.sdp.axes import Axes, gaussian
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.constraints import EntrywiseSet
from sdpstudy.sdp.matrices import dense, diagonal_minus, row_products
from sdpstudy.sdp.partition import prove_partition
from sdpstudy.sdp.penalty_steps import Problem, Rates, Variables, take_steps
from sdpstudy.sdp.progress import Progress
from sdpstudy.sdp.solution import Solution

_ROUND = 20
# A run beyond this and n takes steps so short that single precision may round them away.
_SINGLE_PRECISION_ITERATIONS = 1500


@dataclasses.dataclass(frozen=True)
class _Multipliers:
    """The multipliers of Z ≥ 0 and of the mass, in units of the cost's root mean square row."""

    entries: np.ndarray
    price: float
    penalty: float


def iterate(
    certificate: Certificate, start: Solution | None, max_iterations: int
) -> Iterator[Progress]:
    iteration = _Iteration(certificate, start)
    tol, next_attempt = certificate.tol, 500.0
    while not certificate.closed and iteration.done < max_iterations:
        count = min(max(12, iteration.done), _ROUND, max_iterations - iteration.done)
        enough = iteration.done + count - count // 3
        while iteration.done < enough:
            iteration.advance(enough + count // 3 - iteration.done)
        if iteration.has_diverged and iteration.done < max_iterations:
            caution = min(2 * iteration.caution, 16)
            iteration = _Iteration(certificate, None, caution, iteration.done)
            continue
        is_last = iteration.done == max_iterations
        point, state = iteration.point(), iteration.multipliers()
        price = state.price * iteration.row_norm
        if _is_nearly_binary(point) and prove_partition(certificate, point, state.entries, price):
            yield Progress(iteration.done, certificate.gap, state)
            return
        repair, complementarity, spectrum = iteration.errors()
        # The estimates can err on the high side, so a long run also tries now and then.
        is_due = is_last or iteration.done > next_attempt
        if repair + complementarity + 0.15 * spectrum < tol or is_due:
            next_attempt = max(next_attempt, 1.2 * iteration.done)
            certificate.offer_point(point)
            dual = iteration.dual(state, thorough=is_due and (is_last or repair < tol))
            if not certificate.close_with(dual) and is_last:
                certificate.offer_bound(dual)
        estimate = max(tol, abs(repair + complementarity) + spectrum)
        yield Progress(iteration.done, min(certificate.gap, estimate), state)
        # A larger penalty hastens feasibility, and slows the slack's spectrum.
        imbalance = abs(repair) / max(0.6 * tol, 0.025 * spectrum)
        iteration.penalty *= min(max(math.sqrt(imbalance), 0.6), 2.0)
        iteration.penalty = min(max(iteration.penalty, iteration.least_penalty), 0.1 / tol)


def _is_nearly_binary(point: np.ndarray) -> bool:
    """The entries of a partition's matrix equal their squares."""
    return bool(np.sum((point.T @ point) ** 2) > 0.7 * np.sum(point.sum(axis=0) ** 2))


class _Iteration:
    """Works on D Z D, with the diagonal D chosen so that the cost's rows are about equally large.

    Without this scaling the hubs of a real graph would set the step length for every node.
    """

    def __init__(
        self, certificate: Certificate, start: Solution | None, caution: int = 1, done: int = 0
    ) -> None:
        assert isinstance(certificate.constraint, EntrywiseSet)
        self.certificate, self.constraint = certificate, certificate.constraint
        n = certificate.cost.shape[0]
        real = np.float32 if certificate.tol >= 3e-6 else np.float64
        self.row_norm = certificate.cost_norm / math.sqrt(n) or 1.0
        cost = (dense(certificate.cost) / self.row_norm).astype(real)
        total = self.constraint.total if self.constraint.total < n * n else 0.0
        price = max(0.0, float(cost.mean())) if total else 0.0

        centred = cost - real(price)
        np.fill_diagonal(centred, 0)
        norms = np.sqrt(row_products(centred, centred)) + real(1e-2)
        weights = np.maximum(norms / norms.mean(), real(0.3))
        radii = np.sqrt(weights / weights.mean())
        self.unit = float(np.linalg.norm(norms / radii**2)) / math.sqrt(n)
        self.scales = radii * real(math.sqrt(self.unit))
        # A diagonal entry only shifts its row's multiplier, where it does not limit the step.
        # A positive one stays in the cost if it has to pull a short row outwards.
        self.least_multiplier = -np.inf if self.constraint.least_diagonal else 0.0
        shifts = np.minimum(self._scaled(cost).diagonal(), -self.least_multiplier)
        cost.flat[:: n + 1] -= shifts
        self.own_gains, least = shifts * radii**2, self.least_multiplier - shifts
        self.problem = Problem(cost, radii, np.float64(total), least)

        self.rng = np.random.default_rng(0)
        self.caution, self.began, self.done = caution, done, done
        self.penalty = 10 / math.sqrt(n) / caution
        self.least_penalty = self.penalty / 2
        entries = np.zeros((n, n), real)
        if start is None:
            factor = gaussian(self.rng, (n, min(n, int(2.5 * math.sqrt(n)))), cost.dtype)
            factor /= np.linalg.norm(factor, axis=1, keepdims=True)
            factor *= min(1.0, math.sqrt(self.constraint.total / n / 4))
        else:
            factor = np.hstack([start.factor.real, 1e-2 * self.rng.standard_normal((n, 8))])
            if isinstance(start.state, _Multipliers):
                entries = self._scaled(start.state.entries.astype(real))
                price = start.state.price if total else 0.0
                self.penalty = min(start.state.penalty, 4 * self.penalty)
        factor = (factor * radii[:, None]).astype(real)
        self.variables = Variables(
            factor=factor,
            velocity=np.zeros_like(factor),
            multipliers=entries,
            diagonal=np.ones(n, real),
            price=np.array([price / self.unit]),
            gain=centred,
            dials=np.array([1.6, 2.0], real),
        )
        self.axes = Axes.of(factor, centred, self.variables.diagonal)

    @property
    def has_diverged(self) -> bool:
        """Whether the steps or the factor have shrunk to nothing, as with tiny communities."""
        mass, total = np.sum(self.point().sum(axis=0) ** 2), self.problem.total
        is_crushed = self.variables.price[0] * total > 1 and mass < 1e-4 * total
        return bool(is_crushed or self.variables.dials.max() > 200 * self.caution)

    def advance(self, count: int) -> None:
        """Take up to `count` steps, and fewer if the factor turns away from its axes."""
        is_long = self.done > max(_SINGLE_PRECISION_ITERATIONS, len(self.problem.cost))
        if is_long and self.problem.cost.dtype == np.float32:
            self.problem = Problem._make(np.float64(each) for each in self.problem)
            self.variables = Variables._make(np.float64(each) for each in self.variables)
            self.axes = dataclasses.replace(self.axes, basis=self.axes.basis.astype(float))
        old, real = self.variables, self.problem.cost.dtype.type
        age = self.done - self.began
        factor, sizes, rotation = self.axes.refit(
            faint=2 / self.penalty if age else 0.0,
            step=1.5 / self.penalty / self.caution**2,
            floor=0.1 * self.certificate.tol / (1 + age / 500),
            spare=8,
            rng=self.rng,
        )
        self.variables = old._replace(factor=factor, velocity=old.velocity @ rotation)
        curvatures = np.broadcast_to(sizes, factor.shape)
        if age > 30:  # by now it is known which constraints hold each row
            active = (old.multipliers > 1e-4).astype(real)
            curvatures = 0.1 * curvatures + 0.9 * (active @ factor**2)
        # Long runs are the ill-conditioned ones, which gain from more momentum. The multipliers
        # must not move much faster than the momentum decays, or the two oscillate.
        friction = 1 / min(4 + age / 28, 25 + age / 300)
        pace = 0.85 * friction**0.85 / min(1 + age / 3000, 2) / self.caution
        rates = Rates(real(self.penalty), real(1 - friction), real(pace))
        curvatures = (self.caution * self.penalty * curvatures).astype(real, order="C")
        self.done += take_steps(self.problem, self.variables, rates, curvatures, count)
        self.axes = Axes.of(factor, old.gain, self.variables.diagonal)

    def point(self) -> np.ndarray:
        return self.variables.factor / self.problem.radii[:, None]

    def multipliers(self) -> _Multipliers:
        entries = self.variables.multipliers * self.scales
        entries *= self.scales[:, None]
        return _Multipliers(entries, self.variables.price[0] * self.unit, self.penalty)

    def errors(self) -> tuple[float, float, float]:
        """Estimates of the gap's parts: the repair, complementarity, and the slack's spectrum."""
        cost, radii, total, _ = self.problem
        value = self._objective(self.point())
        repaired = self._objective(self.constraint.repair(self.point()))
        offset = np.sum(self.axes.diagonal * radii**2 + self.own_gains, dtype=float)
        price, mass = self.variables.price[0], np.sum(self.point().sum(axis=0, dtype=float) ** 2)
        offset += price * total
        # Mass that is paid for and not used is, like infeasibility, for the penalty to mend.
        value += price * max(0.0, total - mass)
        scale = max(abs(value), math.sqrt(len(cost)) / self.unit)
        spectrum = len(cost) * max(0.0, -self.axes.least_ritz_value)
        return (value - repaired) / scale, (offset - value) / scale, spectrum / scale

    def _objective(self, point: np.ndarray) -> float:
        scaled = point * self.problem.radii[:, None]
        gains = row_products(self.problem.cost @ scaled, scaled)
        return np.sum(gains + self.own_gains * row_products(point, point), dtype=float)

    def dual(self, multipliers: _Multipliers, thorough: bool) -> Dual:
        """The bound that the multipliers give, in double precision and the cost's own units.

        The slack's negative part is sought in the factor's span, or if `thorough` everywhere, which
        costs about 30 iterations. On real graphs much of it lies outside, on a few nodes.
        """
        price, radii = multipliers.price * self.row_norm, self.problem.radii.astype(float)[:, None]
        entries = np.add(multipliers.entries, multipliers.entries.T, dtype=float)
        entries *= self.row_norm / 2
        gain = entries + self.certificate.cost
        gain -= price
        point = self.point().astype(float)
        diagonal = np.maximum(row_products(gain @ point, point), self.least_multiplier)
        offset = diagonal.sum() + price * self.problem.total

        # A shift would pay n times the slack's least eigenvalue. It is several times cheaper to
        # add back the negative part: Z ≥ 0 covers most of it, and Z ≤ 1 prices the rest.
        if thorough:
            slack = (diagonal_minus(diagonal, gain) / radii / radii.T).astype(self.axes.basis.dtype)
            values, vectors = scipy.linalg.eigh(slack.T, overwrite_a=True, driver="evd")
        else:
            basis = self.axes.basis / radii
            values, turn = np.linalg.eigh(basis.T @ (diagonal[:, None] * basis - gain @ basis))
            vectors = radii * basis @ turn
        root = radii * vectors[:, values < 0] * np.sqrt(-values[values < 0])
        negative_part = root @ root.T
        gain -= negative_part
        negative_part -= entries
        offset += np.maximum(negative_part, 0, out=negative_part).sum()

        # The error that remains is even across the scaled rows, so the allowance goes the same way.
        spread = max(0.0, 0.9 * self.certificate.allowance(offset)) / len(gain) * radii[:, 0] ** 2
        return Dual(diagonal + spread, gain, offset + spread.sum())

    def _scaled(self, matrix: np.ndarray) -> np.ndarray:
        matrix /= self.scales
        matrix /= self.scales[:, None]
        return matrix
