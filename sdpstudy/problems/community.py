"""Community detection under the stochastic block model (section 3 of the paper)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.errors import ImpossibleCell, InputError
from sdpstudy.model import Output, estimator_option
from sdpstudy.problems import community_spectral, parameters, sampling, scores
from sdpstudy.problems.estimator import Draw, SdpModel
from sdpstudy.sdp.constraints import BoundedMass
from sdpstudy.sdp.solution import Solution
from sdpstudy.streams import Streams
from sdpstudy.theory import community as theory
from sdpstudy.theory.general import Draws, localisation_bounds
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold

ALGORITHMS = ("sdp", *community_spectral.ALGORITHMS)


@dataclass(frozen=True)
class CommunityBlockModel(SdpModel):
    """n nodes in k communities, joined with probability p inside a community and q across.

    `scaling` turns `a` and `b` into p and q: "logarithmic" is p = a·log(n)/n, "sparse" is p = a/n
    and "constant" is p = a. A k×k matrix `probabilities`, scaled likewise, replaces `a` and `b`.

    The estimator maximises <A, Z> over Z ⪰ 0, Z ≥ 0, diag Z ≤ 1, sum Z ≤ Σ size².
    """

    n: int = 200
    k: int = 2
    a: float = 9
    b: float = 1
    scaling: str = "logarithmic"
    proportions: Sequence[float] | None = None
    probabilities: Sequence[Sequence[float]] | None = None
    algorithms: Sequence[str] = estimator_option(ALGORITHMS)

    name = "community"
    headline = "misclassified"

    def __post_init__(self) -> None:
        parameters.require_count(self, "n", "k", minimum=2)
        parameters.require_choice(self, "scaling", ("logarithmic", "sparse", "constant"))
        parameters.require_algorithms(self, ALGORITHMS)
        if self.probabilities is not None:
            self._check_matrix()
        elif self.scaling == "constant":
            parameters.require_probability(self, "a", "b")
        else:
            parameters.require_nonnegative(self, "a", "b")
        sampling.cluster_sizes(self.n, self.k, self.proportions)
        if (largest := self.blocks.max()) > 1:
            raise ImpossibleCell(
                f"At n={self.n} with scaling={self.scaling}, an edge has probability "
                f"{largest:.3g}. Lower a and b, or raise n."
            )

    @property
    def sizes(self) -> np.ndarray:
        return sampling.cluster_sizes(self.n, self.k, self.proportions)

    @property
    def blocks(self) -> np.ndarray:
        """The probability of an edge between each two communities."""
        n = self.n
        scale = {"logarithmic": math.log(n) / n, "sparse": 1 / n, "constant": 1.0}[self.scaling]
        if self.probabilities is not None:
            return scale * np.array(self.probabilities, dtype=float)
        return scale * np.where(np.eye(self.k, dtype=bool), self.a, self.b)

    @property
    def p(self) -> float:
        """The smallest probability inside a community."""
        return float(self.blocks.diagonal().min())

    @property
    def q(self) -> float:
        """The largest probability across two."""
        return float(np.triu(self.blocks, 1).max())

    def sample(self, streams: Streams) -> Draw:
        rng, sizes = streams("graph"), self.sizes
        labels = sampling.planted_labels(sizes, rng)
        expected = self.blocks[labels][:, labels]
        graph = (sampling.pair_uniforms(self.n, rng) < expected).astype(float)
        np.fill_diagonal(graph, 1)
        np.fill_diagonal(expected, 1)
        oracle = sampling.same_cluster(labels).astype(float)
        return Draw(graph, graph, expected, oracle, BoundedMass(float(sizes @ sizes)), labels)

    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"algorithm": self.algorithms}

    def scores(self) -> Sequence[Output]:
        return scores.MISCLASSIFIED, scores.ARI

    def score(self, draw: Draw, solution: Solution, streams: Streams) -> Mapping[str, ArrayLike]:
        from sdpstudy.problems.kmeans import kmeans

        graph = draw.data.astype(np.float32)
        np.fill_diagonal(graph, 0)
        degree = float(np.max(self.blocks @ self.sizes - self.blocks.diagonal()))
        embeddings = (
            solution.top_eigenvectors(self.k)
            if name == "sdp"
            else community_spectral.embedding(graph, self.k, name, degree)
            for name in self.algorithms
        )
        found = [kmeans(points, self.k, streams("rounding")) for points in embeddings]
        return scores.label_scores(draw.truth, found)

    def memory_bytes(self) -> float:
        return 130.0 * self.n**2

    def degeneracy(self) -> str | None:
        return (
            "no signal: p ≤ q, so the communities are not the oracle" if self.p <= self.q else None
        )

    def bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        if self.degeneracy():
            return ()
        sizes, blocks, p, q = self.sizes, self.blocks, self.p, self.q
        return (
            *theory.printed_bounds(sizes, blocks, p, q, failure_probability),
            *theory.global_bounds(draws, sizes, blocks, failure_probability),
            theory.curvature(draws, p, q),
            *localisation_bounds(draws),
        )

    def thresholds(self) -> Sequence[Threshold]:
        if self.probabilities is not None or np.ptp(self.sizes) > 1:
            return ()
        recovery = theory.recovery_threshold(self.n, self.k, self.p, self.q)
        if self.k > 2:
            return (recovery,)
        return theory.detection_threshold(self.n, self.p, self.q), recovery

    def rates(self) -> Sequence[ExponentialRate]:
        return (
            () if self.degeneracy() else (theory.exponential_rate(self.n, self.k, self.p, self.q),)
        )

    def _check_matrix(self) -> None:
        rows = self.probabilities
        if not (
            rows is not None
            and parameters.is_list(rows)
            and all(parameters.is_list(row) and len(row) == len(rows) for row in rows)
            and all(parameters.is_number(entry) and entry >= 0 for row in rows for entry in row)
            and np.array_equal(rows, np.transpose(rows))
        ):
            raise InputError(
                "probabilities must be a symmetric matrix of numbers, none negative, "
                f"such as [[9,1],[1,7]], not {rows!r}."
            )
        if (self.a, self.b) != (CommunityBlockModel.a, CommunityBlockModel.b):
            raise InputError(
                "probabilities replaces a and b. Take them out of the grid: '~grid.a' '~grid.b'."
            )
        if len(rows) != self.k:
            raise ImpossibleCell(
                f"probabilities has {len(rows)} rows, but k={self.k}. Set grid.k={len(rows)}."
            )
