"""How closely a sparse random graph follows its expectation, with and without regularisation.

Nothing here solves an SDP or forms a dense matrix.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdpstudy.errors import ImpossibleCell
from sdpstudy.model import Model, Options, Output, Record, estimator_option
from sdpstudy.problems import lanczos, parameters, sampling, scores
from sdpstudy.problems.community_spectral import ALGORITHMS, trim_degrees
from sdpstudy.problems.eigen import inverse_root
from sdpstudy.streams import Streams
from sdpstudy.theory import community as theory
from sdpstudy.theory.general import Draws
from sdpstudy.theory.statements import Bound, Threshold


@dataclass(frozen=True)
class Concentration(Model):
    """Two equal communities with expected degree `degree`, and q = `ratio`·p.

    Each algorithm's matrix is set against its population version: the adjacency matrices against
    EA, the Laplacian against that of EA, and that of A + (τ/n)J against that of EA + (τ/n)J.
    The signs of the second eigenvector give the labels.
    """

    n: int = 1000
    degree: float = 10
    ratio: float = 0.25
    algorithms: Sequence[str] = estimator_option(ALGORITHMS)

    name = "concentration"
    headline = "deviation"
    notes = (
        "The deviation is ‖A - EA‖/√d for the adjacency matrices and √d·‖L - L(EA)‖ for the "
        "Laplacians, in operator norm. A matrix concentrates if it stays bounded as n grows.",
        "A Laplacian with a deviation near √d is as far from its expectation as a graph with "
        "several components must be: it does not concentrate at all.",
    )

    def __post_init__(self) -> None:
        parameters.require_count(self, "n", minimum=4)
        parameters.require_nonnegative(self, "degree")
        parameters.require_probability(self, "ratio")
        parameters.require_algorithms(self, ALGORITHMS)
        if self.n % 2:
            raise ImpossibleCell(f"Two equal communities need an even n, not {self.n}.")
        if not 0 < self.p <= 1:
            raise ImpossibleCell(
                f"At n={self.n}, degree must be above 0 and at most "
                f"{self._degree_per_p:g}, not {self.degree}."
            )

    @property
    def p(self) -> float:
        return self.degree / self._degree_per_p

    @property
    def q(self) -> float:
        return self.ratio * self.p

    @property
    def _degree_per_p(self) -> float:
        return self.n / 2 * (1 + self.ratio) - 1

    def sample(self, streams: Streams) -> tuple[Any, np.ndarray]:
        """The graph, as a CSR array, and its labels."""
        rng = streams("graph")
        labels = sampling.planted_labels([self.n // 2] * 2, rng)
        return sampling.sparse_two_blocks(labels, self.p, self.q, rng), labels

    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"algorithm": self.algorithms}

    def outputs(self, options: Options) -> Sequence[Output]:
        dims = ("algorithm",)
        return (
            Output("deviation", "scaled deviation from the expectation", dims, "lower"),
            Output("eigenvector_error", "error of the second eigenvector", dims, "lower"),
            Output("davis_kahan", "Davis–Kahan bound on that error", dims),
            scores.MISCLASSIFIED,
            scores.ARI,
        )

    def trial(self, streams: Streams, options: Options) -> Record:
        graph, labels = self.sample(streams)
        signal = ((2 * labels - 1) / math.sqrt(self.n)).astype(np.float32)
        deviations, limits, vectors = zip(
            *(self._analyse(graph, signal, name) for name in self.algorithms), strict=True
        )
        values = {
            "deviation": deviations,
            "eigenvector_error": [scores.vector_error(signal, vector) for vector in vectors],
            "davis_kahan": limits,
            **scores.label_scores(labels, [(vector > 0).astype(int) for vector in vectors]),
        }
        return Record(values, details={"graph": graph, "labels": labels})

    def memory_bytes(self) -> float:
        return self.n * (50 * self.degree + 4 * lanczos.MAX_STEPS)

    def bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        return [
            Bound(
                f"Davis–Kahan, {name}",
                "eigenvector_error",
                draws["davis_kahan"][:, column],
                0,
                "Yu, Wang and Samworth (2015)",
                "printed",
                algorithm=name,
                extreme=math.sqrt(2),
            )
            for column, name in enumerate(self.algorithms)
        ]

    def thresholds(self) -> Sequence[Threshold]:
        return (theory.detection_threshold(self.n, self.p, self.q),)

    def _analyse(
        self, graph: Any, signal: np.ndarray, algorithm: str
    ) -> tuple[float, float, np.ndarray]:
        """The scaled deviation, the Davis–Kahan bound and the second eigenvector."""
        n, d = self.n, self.degree
        # The population matrix's eigenvalues: on constants, on the signal, and on all the rest.
        first, second, rest = d, n / 2 * (self.p - self.q) - self.p, -self.p
        if algorithm.startswith("adjacency"):
            matrix = graph if algorithm == "adjacency" else trim_degrees(graph, d)
            observed, unit = matrix.__matmul__, math.sqrt(d)
            leading = lanczos.top_eigenvector(observed, n, np.float32)
        else:
            degrees = graph.sum(axis=1)
            tau = float(degrees.mean()) if algorithm == "laplacian_regularised" else 0.0
            observed, unit = _normalised(graph, inverse_root(degrees + tau), tau), 1 / math.sqrt(d)
            leading = np.sqrt((degrees + tau) / (graph.nnz + n * tau or 1))
            first, second, rest = 1.0, second / (d + tau), rest / (d + tau)

        def noise(x: np.ndarray) -> np.ndarray:
            low_rank = (first - rest) * x.mean() + (second - rest) * (signal @ x) * signal
            return observed(x) - low_rank - rest * x

        def deflated(x: np.ndarray) -> np.ndarray:
            product = observed(x)
            # Sending the leading eigenvalue to its negative keeps it below all the others.
            return product - 2 * (leading @ product) * leading

        norm = lanczos.operator_norm(noise, n, np.float32)
        limit = theory.davis_kahan(norm, min(first - second, second - rest))
        return norm / unit, limit, lanczos.top_eigenvector(deflated, n, np.float32, tol=1e-4)


def _normalised(graph: Any, scales: np.ndarray, tau: float) -> lanczos.Operator:
    """D^-½ (A + (τ/n)J) D^-½, which is I less the Laplacian."""

    def operator(x: np.ndarray) -> np.ndarray:
        scaled = scales * x
        return scales * (graph @ scaled + tau * scaled.mean())

    return operator
