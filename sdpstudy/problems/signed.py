"""Signed clustering under the signed stochastic block model (section 4.1 of the paper)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.model import Output, estimator_option
from sdpstudy.problems import parameters, sampling, scores, signed_spectral
from sdpstudy.problems.estimator import Draw, SdpModel
from sdpstudy.sdp.constraints import NonnegativeUnitDiagonal
from sdpstudy.sdp.solution import Solution
from sdpstudy.streams import Streams
from sdpstudy.theory import signed as theory
from sdpstudy.theory.general import Draws, localisation_bounds
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold


@dataclass(frozen=True)
class SignedBlockModel(SdpModel):
    """n nodes in k clusters. Each pair is observed with probability `delta`, and its sign is + with
    probability p = 1 - `eta` inside a cluster and q = `eta_across` (by default `eta`) across.

    The estimator maximises <A - αJ, Z> over Z ⪰ 0, Z ≥ 0, diag Z = 1, with α = δ(p + q - 1).
    Each spectral algorithm then runs twice: on A, before the SDP, and on Ẑ, after it.

    `degrees="skewed"` observes the edges of a Barabási–Albert graph of density near `delta`
    instead, and `alpha="estimated"` takes α from the data. `rows="raw"` runs k-means on the
    eigenvectors as they are, without scaling each node's row to length 1.
    """

    n: int = 100
    k: int = 5
    eta: float = 0.1
    delta: float = 0.5
    eta_across: float | None = None
    proportions: Sequence[float] | None = None
    degrees: str = "uniform"
    alpha: str = estimator_option("known")
    rows: str = estimator_option("unit")
    algorithms: Sequence[str] = estimator_option(signed_spectral.ALGORITHMS)

    name = "signed"
    headline = "error_rate"
    notes = (
        "Ẑ has no negative entry, so after the SDP bnc and sponge are the same algorithm as "
        "laplacian_rw, and sponge_sym is the same as laplacian_sym.",
        "With rows=unit, k-means sees each node's row at length 1, so laplacian_rw and "
        "laplacian_sym are the same algorithm at both stages.",
        "Labels chosen at random have an error rate of 2(k-1)/k².",
    )

    def __post_init__(self) -> None:
        parameters.require_count(self, "n", "k", minimum=2)
        parameters.require_probability(self, "eta", "delta")
        if self.eta_across is not None:
            parameters.require_probability(self, "eta_across")
        parameters.require_choice(self, "degrees", ("uniform", "skewed"))
        parameters.require_choice(self, "alpha", ("known", "estimated"))
        parameters.require_choice(self, "rows", ("unit", "raw"))
        parameters.require_algorithms(self, signed_spectral.ALGORITHMS)
        sampling.cluster_sizes(self.n, self.k, self.proportions)

    @property
    def p(self) -> float:
        return 1 - self.eta

    @property
    def q(self) -> float:
        return self.eta if self.eta_across is None else self.eta_across

    @property
    def sizes(self) -> np.ndarray:
        return sampling.cluster_sizes(self.n, self.k, self.proportions)

    @property
    def density(self) -> float:
        """δ: the probability that a pair is observed."""
        if self.degrees == "uniform":
            return self.delta
        count = sampling.attachment_count(self.n, self.delta)
        return float(sampling.attachment_density(self.n, count))

    def sample(self, streams: Streams) -> Draw:
        n, p, q, delta = self.n, self.p, self.q, self.density
        rng = streams("graph")
        labels = sampling.planted_labels(self.sizes, rng)
        together = sampling.same_cluster(labels)
        if self.degrees == "uniform":
            observed = sampling.pair_uniforms(n, rng) < delta
        else:
            observed = sampling.barabasi_albert(n, sampling.attachment_count(n, self.delta), rng)
        positive = sampling.pair_uniforms(n, rng) < np.where(together, p, q)
        graph = observed * (2.0 * positive - 1)
        np.fill_diagonal(graph, 1)

        alpha = delta * (p + q - 1)
        expected = delta * (p - q) * (2.0 * together - 1)
        np.fill_diagonal(expected, 1 - alpha)
        if self.alpha == "estimated":
            alpha = signed_spectral.estimate_alpha(graph, self.k, streams("alpha"))
        oracle = together.astype(float)
        return Draw(graph, graph - alpha, expected, oracle, NonnegativeUnitDiagonal(), labels)

    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"algorithm": self.algorithms, "stage": ("before", "after")}

    def scores(self) -> Sequence[Output]:
        dims = ("algorithm", "stage")
        return (
            Output("error_rate", "error rate γ", dims, better="lower"),
            Output("ari", "adjusted Rand index", dims, better="higher"),
        )

    def score(self, draw: Draw, solution: Solution, streams: Streams) -> Mapping[str, ArrayLike]:
        graph = draw.data.astype(np.float32)
        method = self.k, self.algorithms, streams, self.rows == "unit"
        before = signed_spectral.cluster_graph(graph, *method)
        after = signed_spectral.cluster_estimate(solution.factor, *method)
        found = list(zip(before, after, strict=True))
        return {
            name: [[score(draw.truth, labels) for labels in stages] for stages in found]
            for name, score in (
                ("error_rate", scores.error_rate),
                ("ari", scores.adjusted_rand_index),
            )
        }

    def memory_bytes(self) -> float:
        return 130.0 * self.n**2

    def degeneracy(self) -> str | None:
        if self.density == 0 or self.p <= self.q:
            return "no signal: signs are no more often positive inside clusters than across"
        return None

    def bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        n, k, p, q, delta, unmet = self.n, self.k, self.p, self.q, self.density, self._departure
        return (
            *theory.global_bounds(draws, self.sizes, p, q, delta, failure_probability, unmet),
            theory.exact_recovery(n, k, p, q, delta, "max", unmet=unmet),
            theory.exact_recovery(n, k, p, q, delta, "min", unmet=unmet),
            theory.curvature(draws, p, q, delta),
            *localisation_bounds(draws),
        )

    def thresholds(self) -> Sequence[Threshold]:
        if self.degrees == "skewed" or self.q != self.eta or np.ptp(self.sizes) > 1:
            return ()
        cell = self.n, self.k, self.eta, self.delta
        return theory.detection_threshold(*cell), theory.recovery_threshold(*cell)

    def rates(self) -> Sequence[ExponentialRate]:
        if self.degeneracy() or self._departure:
            return ()
        return (theory.exponential_rate(self.sizes, self.p, self.q, self.delta),)

    @property
    def _departure(self) -> str | None:
        """The hypothesis of all the probability bounds that this cell gives up, if any."""
        if self.degrees == "skewed":
            return "pairs observed independently"
        return "α known" if self.alpha == "estimated" else None
