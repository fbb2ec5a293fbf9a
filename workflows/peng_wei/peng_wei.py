"""Clustering a Gaussian mixture by the SDP of Peng and Wei (2007)."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from sdpstudy import Bound, ConstraintSet, Draw, ImpossibleCell, Output, SdpModel
from sdpstudy.problems.kmeans import kmeans
from sdpstudy.problems.scores import misclassified


@dataclass(frozen=True)
class PengWei(ConstraintSet):
    """Z ⪰ 0, Z ≥ 0, Z1 = 1 and trace Z = k."""

    k: int

    def constraints(self, Z):
        return [Z >= 0, cp.sum(Z, axis=1) == 1, cp.trace(Z) == self.k]

    # These two are optional. Together they make every solve certified.
    def trace_bound(self, n):
        return self.k

    def repair(self, factor):
        """Fix the row sums and the trace, then mix in a positive member until Z ≥ 0."""
        n, k = len(factor), self.k
        centred = factor - factor.mean(axis=0)
        centred *= np.sqrt(k - 1) / np.linalg.norm(centred)
        deficit = max(0, -(centred @ centred.T).min() - 1 / n)
        share = deficit / (deficit + (n - k) / (n * (n - 1)))
        spread = np.sqrt(share * (k - 1) / (n - 1)) * (np.eye(n) - 1 / n)
        return np.hstack([np.full((n, 1), n**-0.5), np.sqrt(1 - share) * centred, spread])


@dataclass(frozen=True)
class GaussianMixture(SdpModel):
    """n points with standard normal noise, around k centres that are `separation` apart."""

    n: int = 30
    k: int = 3
    dimension: int = 10
    separation: float = 5.0

    name = "gaussian_mixture"
    headline = "misclassified"

    def __post_init__(self):
        if not 2 <= self.k <= min(self.dimension, self.n - 1):
            raise ImpossibleCell("k must be at least 2, at most the dimension, and below n.")

    def sample(self, streams):
        rng = streams("points")
        labels = rng.permutation(np.arange(self.n) % self.k)
        means = self.separation / np.sqrt(2) * np.eye(self.dimension)[labels]
        points = means + rng.standard_normal(means.shape)
        expected = means @ means.T + self.dimension * np.eye(self.n)
        together = labels[:, None] == labels
        oracle = together / together.sum(axis=1)
        return Draw(points, points @ points.T, expected, oracle, PengWei(self.k), labels)

    def labels(self):
        return {"algorithm": ["sdp", "kmeans"]}

    def scores(self):
        return [
            Output("misclassified", "share misclassified", ("algorithm",), better="lower"),
            Output("noise_norm", "operator norm of the noise"),
        ]

    def score(self, draw, solution, streams):
        embeddings = solution.top_eigenvectors(self.k), draw.data
        found = [kmeans(points, self.k, streams("rounding")) for points in embeddings]
        return {
            "misclassified": [misclassified(draw.truth, labels) for labels in found],
            "noise_norm": np.linalg.norm(draw.cost - draw.expected, 2),
        }

    def bounds(self, draws, failure_probability):
        # E(Ẑ) ≤ <W, Ẑ - Z*> ≤ ‖W‖·‖Ẑ - Z*‖_nuclear ≤ 2k‖W‖, on every draw.
        value = 2 * self.k * draws["noise_norm"]
        mine = Bound("2k‖W‖", "excess_risk", value, 0, "Hölder's inequality", "derived")
        return [mine, *super().bounds(draws, failure_probability)]
