"""MAX-CUT on a graph of which only some edges are seen (section 4.3 of the paper)."""

import functools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.errors import ImpossibleCell, InputError
from sdpstudy.model import Output, estimator_option, file_parameter
from sdpstudy.problems import hyperplanes, parameters, sampling, scores
from sdpstudy.problems.estimator import Draw, SdpModel
from sdpstudy.sdp.constraints import UnitDiagonal
from sdpstudy.sdp.solution import Solution
from sdpstudy.streams import Streams, generator
from sdpstudy.theory import maxcut as theory
from sdpstudy.theory.general import Draws, localisation_bounds
from sdpstudy.theory.statements import Bound, Threshold


@dataclass(frozen=True, eq=False)
class FullGraph:
    """A⁰, the SDP's solution on it, and the halves that were planted in it, if any."""

    matrix: Any
    oracle: np.ndarray
    halves: np.ndarray | None


@dataclass(frozen=True)
class MaskedMaxCut(SdpModel):
    """Each edge of a graph A⁰ is kept with probability `delta`, which leaves A.

    The estimator maximises <-A/δ, Z> over Z ⪰ 0 with diag Z = 1, and the oracle <-A⁰, Z>. The cut
    is the best on A of `hyperplanes` random roundings, and is scored on A⁰. A generated A⁰ is
    complete bipartite on n nodes, plus each edge inside a half with probability `eta`.
    """

    n: int = 200
    eta: float = 0.5
    delta: float = 0.5
    hyperplanes: int = estimator_option(1000)

    def __post_init__(self) -> None:
        self._check_graph()
        parameters.require_count(self, "hyperplanes")
        parameters.require_probability(self, "delta")
        if self.delta == 0:
            raise ImpossibleCell("delta must be above 0, since the cost is divided by it.")

    def _check_graph(self) -> None:
        parameters.require_count(self, "n", minimum=2)
        parameters.require_probability(self, "eta")

    @abstractmethod
    def full_graph(self, streams: Streams) -> FullGraph: ...

    def sample(self, streams: Streams) -> Draw:
        full = self.full_graph(streams)
        seen = sampling.mask_edges(full.matrix, self.delta, streams("mask"))
        return Draw(seen, seen / -self.delta, -full.matrix, full.oracle, UnitDiagonal(), full)

    def labels(self) -> Mapping[str, Sequence[str]]:
        return {"algorithm": ("sdp",)}

    def scores(self) -> Sequence[Output]:
        dims = ("algorithm",)
        return (
            scores.ARI,
            Output("cut", "cut of the full graph", dims, better="higher"),
            Output("observed_cut", "cut of the observed graph", dims, better="higher"),
            Output("expected_cut", "expected cut of one hyperplane", dims, better="higher"),
            Output("sdp_value", "SDP(G), the relaxation's value on the full graph"),
            Output("nodes", "nodes"),
            Output("absolute_weight", "sum of absolute entries of the full graph"),
            Output("squared_weight", "sum of squared entries of the full graph"),
            Output("smallest_weight", "smallest entry of the full graph"),
            Output("largest_weight", "largest entry of the full graph"),
        )

    def score(self, draw: Draw, solution: Solution, streams: Streams) -> Mapping[str, ArrayLike]:
        graph, halves = draw.truth.matrix, draw.truth.halves
        sides = hyperplanes.best_hyperplane_cut(
            solution.factor, draw.data, streams("rounding"), self.hyperplanes
        )
        values = {
            "cut": [hyperplanes.cut_weight(graph, sides)],
            "observed_cut": [hyperplanes.cut_weight(draw.data, sides)],
            "expected_cut": [hyperplanes.expected_cut(graph, solution.Z)],
        }
        if halves is not None:
            values["ari"] = [scores.adjusted_rand_index(halves, (sides + 1) // 2)]
        return {**values, **_describe(draw.truth)}

    def memory_bytes(self) -> float:
        return 100.0 * self.n**2

    def degeneracy(self) -> str | None:
        # Two nodes that are joined to all others, one in each half, can swap sides at no cost.
        half = self.n // 2
        if self.n > 2 and (1 - (1 - self.eta ** (half - 1)) ** half) ** 2 > 0.01:
            return "the graph is nearly complete, so the oracle is often not unique"
        return None

    def bounds(self, draws: Draws, failure_probability: float) -> Sequence[Bound]:
        return (
            *theory.printed_bounds(draws, self.delta),
            *theory.global_bounds(draws, self.delta, failure_probability),
            *theory.rounding_bounds(draws, failure_probability),
            *localisation_bounds(draws),
        )

    def thresholds(self) -> Sequence[Threshold]:
        planted_cut = self.n**2 // 4  # at most SDP(G), and equal to it unless eta is near 1
        return (
            theory.detection_threshold(self.n, self.eta, self.delta),
            theory.beats_random_cut(self.n, planted_cut, self.delta),
        )


@dataclass(frozen=True)
class BipartiteMaxCut(MaskedMaxCut):
    """A new perturbed bipartite graph in every trial."""

    name = "maxcut"
    headline = "ari"

    def full_graph(self, streams: Streams) -> FullGraph:
        return _perturbed_bipartite(self.n, self.eta, streams("graph"))


@dataclass(frozen=True)
class FixedGraphMaxCut(MaskedMaxCut):
    """One graph for all trials, so that only the mask is random, as in the paper's theorems.

    The graph is read from `path`, in any format of `sdpstudy solve`, or else generated, by default
    with n = 200 and eta = 0.2.
    """

    # Unset by default, so that the store of a file's graph does not claim them.
    n: int | None = None  # type: ignore[assignment]
    eta: float | None = None  # type: ignore[assignment]
    path: str | None = file_parameter()

    name = "maxcut_graph"
    headline = "cut"

    def _check_graph(self) -> None:
        if self.path is None:
            object.__setattr__(self, "n", 200 if self.n is None else self.n)
            object.__setattr__(self, "eta", 0.2 if self.eta is None else self.eta)
            super()._check_graph()
        elif self.n is not None or self.eta is not None:
            raise InputError("n and eta describe a generated graph. Leave them out with a path.")

    def full_graph(self, streams: Streams) -> FullGraph:
        if self.path is None:
            return _generated(self.n, self.eta, streams.shared_seed("graph"))
        return _from_file(*self._file)

    def scores(self) -> Sequence[Output]:
        return [output for output in super().scores() if output.name != "ari" or not self.path]

    def memory_bytes(self) -> float:
        if self.path is None:
            return super().memory_bytes()
        return 64.0 * _read(*self._file).shape[0] ** 2

    def degeneracy(self) -> str | None:
        if self.path is None:
            return super().degeneracy()
        if Path(self.path).is_file():
            from scipy.sparse.csgraph import connected_components

            if connected_components(_read(*self._file), return_labels=False) > 1:
                return "the graph is disconnected, so the oracle is not unique"
        return None

    def thresholds(self) -> Sequence[Threshold]:
        return super().thresholds() if self.path is None else ()

    @property
    def _file(self) -> tuple[Path, int]:
        """A key for the caches that changes when the file does."""
        path = Path(str(self.path)).resolve()
        return path, path.stat().st_mtime_ns if path.exists() else 0


def _perturbed_bipartite(n: int, eta: float, rng: np.random.Generator) -> FullGraph:
    halves = sampling.planted_labels(sampling.cluster_sizes(n, 2), rng)
    edges = ~sampling.same_cluster(halves) | (sampling.pair_uniforms(n, rng) < eta)
    return _with_oracle(edges.astype(float), halves)


@functools.lru_cache(maxsize=16)
def _generated(n: int, eta: float, seed: int) -> FullGraph:
    return _perturbed_bipartite(n, eta, generator(seed))


@functools.lru_cache(maxsize=1)
def _read(path: Path, modified: int) -> Any:
    from scipy.sparse import csr_array

    from sdpstudy.graphs.read import read_graph

    return csr_array(read_graph(path).matrix, dtype=float)


@functools.lru_cache(maxsize=1)
def _from_file(path: Path, modified: int) -> FullGraph:
    return _with_oracle(_read(path, modified), None)


def _with_oracle(matrix: Any, halves: np.ndarray | None) -> FullGraph:
    from sdpstudy.sdp.solve import solve

    if halves is not None and _is_optimal(matrix, sides := 2.0 * halves - 1):
        return FullGraph(matrix, np.outer(sides, sides), halves)
    solution = solve(-matrix, UnitDiagonal())
    if not solution.converged:
        raise RuntimeError(f"The solve for the oracle stopped at a gap of {solution.gap:.1e}.")
    return FullGraph(matrix, solution.Z, halves)


def _is_optimal(graph: np.ndarray, sides: np.ndarray) -> bool:
    """Whether xxᵀ solves the SDP: whether its dual matrix is semidefinite, up to rounding."""
    from scipy.linalg.lapack import dpotrf

    dual = graph.copy()
    np.fill_diagonal(dual, 1e-8 - sides * (graph @ sides))
    return dpotrf(dual.T, overwrite_a=True, clean=False)[1] == 0


def _describe(full: FullGraph) -> dict[str, float]:
    """What the bounds need to know of the full graph."""
    from sdpstudy.sdp.matrices import entries

    graph = full.matrix
    weights = entries(graph).ravel()
    return {
        "sdp_value": float(weights.sum() - (graph * full.oracle).sum()) / 4,
        "nodes": graph.shape[0],
        "absolute_weight": np.abs(weights).sum(),
        "squared_weight": weights @ weights,
        "smallest_weight": weights.min(initial=0),
        "largest_weight": weights.max(initial=0),
    }
