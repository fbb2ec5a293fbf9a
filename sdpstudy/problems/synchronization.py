"""Angular synchronization under three kinds of noise (section 4.2 of the paper)."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.model import Output, estimator_option
from sdpstudy.problems import lanczos, parameters, scores
from sdpstudy.problems.estimator import Draw, SdpModel
from sdpstudy.sdp.constraints import UnitDiagonal
from sdpstudy.sdp.solution import Solution
from sdpstudy.streams import Streams
from sdpstudy.theory import synchronization as theory
from sdpstudy.theory.general import Draws, localisation_bounds
from sdpstudy.theory.statements import Bound, Threshold

ALGORITHMS = ("sdp", "spectral")


@dataclass(frozen=True)
class Synchronization(SdpModel):
    """n uniform angles θ, with x = exp(iθ) and Z* = xxᴴ. Each pair is observed with probability
    `p`, and then shows Z*_ij·s for an independent complex s whose law a subclass gives.

    The estimator maximises <A, Z> over Hermitian Z ⪰ 0 with diag Z = 1. The algorithm `sdp` reads
    the angles off the top eigenvector of Ẑ, and `spectral` off that of A.
    """

    n: int = 100
    p: float = 1
    algorithms: Sequence[str] = estimator_option(ALGORITHMS)

    headline = "mse"
    notes = ("The mean squared error ignores a common rotation, and is near 4 for a guess.",)

    def __post_init__(self) -> None:
        parameters.require_count(self, "n", minimum=2)
        parameters.require_probability(self, "p")
        parameters.require_algorithms(self, ALGORITHMS)

    @abstractmethod
    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Independent draws of s."""

    @abstractmethod
    def moments(self) -> tuple[float, float, float]:
        """E s, which must be real, E|s|² and E (Im s)²."""

    @property
    def mu(self) -> float:
        """Off the diagonal, EA = μZ*."""
        return self.p * self.moments()[0]

    def sample(self, streams: Streams) -> Draw:
        n, rng = self.n, streams("graph")
        angles = rng.uniform(0, 2 * math.pi, n)
        oracle = np.outer(np.exp(1j * angles), np.exp(-1j * angles))
        pairs = np.flatnonzero(np.tri(n, k=-1, dtype=bool))
        pairs = pairs[rng.random(len(pairs)) < self.p]
        offsets = oracle.ravel()[pairs] * self.noise(len(pairs), rng)
        rows, columns = np.divmod(pairs, n)
        graph = np.eye(n, dtype=complex)
        graph.ravel()[pairs], graph.ravel()[columns * n + rows] = offsets, offsets.conj()
        expected = self.mu * oracle
        np.fill_diagonal(expected, 1)
        return Draw(graph, graph, expected, oracle, UnitDiagonal(), angles)

    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"algorithm": self.algorithms}

    def scores(self) -> Sequence[Output]:
        return (
            Output("mse", "mean squared error", ("algorithm",), better="lower"),
            Output("vector_error", "error of the top eigenvector", ("algorithm",), better="lower"),
            Output("noise_norm", "operator norm of the noise"),
        )

    def score(self, draw: Draw, solution: Solution, streams: Streams) -> Mapping[str, ArrayLike]:
        graph = draw.data.astype(np.complex64)
        vectors = [
            solution.top_eigenvectors(1)[:, 0]
            if name == "sdp"
            else lanczos.top_eigenvector(graph.dot, self.n, np.complex64).astype(complex)
            for name in self.algorithms
        ]
        noise = np.subtract(draw.cost, draw.expected, out=graph)
        return {
            "mse": [scores.angle_mse(draw.truth, np.angle(vector)) for vector in vectors],
            "vector_error": [scores.vector_error(np.exp(1j * draw.truth), v) for v in vectors],
            "noise_norm": lanczos.operator_norm(noise.dot, self.n, np.complex64),
        }

    def memory_bytes(self) -> float:
        return 160.0 * self.n**2

    def degeneracy(self) -> str | None:
        # Below this the excess risk is lost in the solver's tolerance.
        return "no signal: the offsets' mean is all but 0" if self.mu < 1e-6 else None

    def bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        if self.degeneracy():
            return ()
        bounds = (
            *self.printed_bounds(draws, failure_probability),
            *theory.operator_norm_bounds(draws, self.n, self.mu),
            theory.curvature(draws, self.mu),
            *localisation_bounds(draws),
        )
        return [bound for bound in bounds if bound.algorithm in (None, *self.algorithms)]

    def printed_bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        """What the paper proves for this kind of noise."""
        return ()

    def thresholds(self) -> Sequence[Threshold]:
        variance = max(self.p * self.moments()[1] - self.mu**2, 0)
        return (theory.detection_threshold(self.n, self.mu, variance),)

    def predicted_mse(self) -> float:
        """The mean squared error of either algorithm, far on the easy side of the threshold."""
        mean, _, phase_power = self.moments()
        return theory.small_noise_mse(self.n, self.p, mean, phase_power)


@dataclass(frozen=True)
class MultiplicativeSynchronization(Synchronization):
    """Each observed offset is off by a normal angle with standard deviation `sigma`."""

    sigma: float = 1

    name = "sync"

    def __post_init__(self) -> None:
        super().__post_init__()
        parameters.require_nonnegative(self, "sigma")

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.exp(1j * self.sigma * rng.standard_normal(count))

    def moments(self) -> tuple[float, float, float]:
        return math.exp(-(self.sigma**2) / 2), 1, -math.expm1(-2 * self.sigma**2) / 2

    def printed_bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        return theory.multiplicative_bounds(self.n, self.p, self.sigma, failure_probability)


@dataclass(frozen=True)
class AdditiveSynchronization(Synchronization):
    """Each observed entry is Z*_ij + σw, with w standard complex normal.

    Rotating w does not change its law, so that is Z*_ij·(1 + σw).
    """

    sigma: float = 1

    name = "sync_additive"

    def __post_init__(self) -> None:
        super().__post_init__()
        parameters.require_nonnegative(self, "sigma")

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return 1 + self.sigma / math.sqrt(2) * rng.standard_normal(2 * count).view(complex)

    def moments(self) -> tuple[float, float, float]:
        return 1, 1 + self.sigma**2, self.sigma**2 / 2

    def printed_bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        return theory.additive_bounds(draws, self.n, self.p, self.sigma)


@dataclass(frozen=True)
class OutlierSynchronization(Synchronization):
    """Each observed offset is exact or, with probability `gamma`, a uniform angle."""

    gamma: float = 0.5

    name = "sync_outlier"

    def __post_init__(self) -> None:
        super().__post_init__()
        parameters.require_probability(self, "gamma")

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        factors = np.ones(count, dtype=complex)
        outliers = np.flatnonzero(rng.random(count) < self.gamma)
        factors[outliers] = np.exp(1j * rng.uniform(0, 2 * math.pi, len(outliers)))
        return factors

    def moments(self) -> tuple[float, float, float]:
        return 1 - self.gamma, 1, self.gamma / 2
