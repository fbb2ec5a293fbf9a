"""The four estimators, with scikit-learn's conventions.

`fit` takes a square NumPy array or SciPy sparse matrix, a labelled DataFrame, a NetworkX graph or
the result of `read_graph`. Results are arrays in the order of `nodes_`. `tol`, `solver` and
`max_iterations` are those of `sdpstudy.solve`. The same `random_state` gives the same result.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from sdpstudy.graphs import fit
from sdpstudy.graphs.convert import as_graph
from sdpstudy.graphs.graph import Graph


class _GraphEstimator(BaseEstimator):
    tol: float | None
    solver: str
    max_iterations: int | None

    def _fit(self, method: Callable[..., fit.Fit], graph: Graph, *parameters: Any) -> fit.Fit:
        result = method(
            graph, *parameters, tol=self.tol, solver=self.solver, max_iterations=self.max_iterations
        )
        self.nodes_, self.notes_, self.components_ = graph.names, graph.notes, graph.component
        self.n_features_in_ = graph.nodes
        self.solution_ = solution = result.solution
        self.value_, self.bound_, self.gap_ = solution.value, solution.bound, solution.gap
        self.certified_ = solution.certified
        if not solution.converged:
            message = f"The solver stopped at a gap of {solution.gap:.1e}. Raise max_iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = True
        return tags


class SignedClustering(ClusterMixin, _GraphEstimator):
    """Clusters with positive edges inside and negative edges across.

    Maximises <A - αJ, Z> over `NonnegativeUnitDiagonal`. By default `alpha` is estimated, and
    `n_clusters` is the number, up to 20, whose rounding has the largest objective.
    Sets `labels_` (largest cluster first, -1 for an isolated node), `n_clusters_` and `alpha_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        alpha: float | None = None,
        tol: float | None = None,
        solver: str = "auto",
        max_iterations: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.alpha, self.random_state = n_clusters, alpha, random_state
        self.tol, self.solver, self.max_iterations = tol, solver, max_iterations

    def fit(self, X: Any, y: Any = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        result = self._fit(fit.cluster_signed, as_graph(X), rng, self.n_clusters, self.alpha)
        self.labels_ = result.estimate
        self.n_clusters_, self.alpha_ = result.facts["clusters"], result.facts["alpha"]
        return self


class CommunityDetection(ClusterMixin, _GraphEstimator):
    """Communities with more edges inside than across.

    Maximises <A, Z> over `BoundedMass(λ)`, where λ is the sum of the squared `sizes`: by default
    those of `n_clusters` (or two) equal communities. `degree_correction` maximises the modularity
    instead, which suits uneven degrees. Sets `labels_` (largest community first, -1 for an isolated
    node), `n_clusters_`, `lambda_` and `modularity_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        sizes: Sequence[float] | None = None,
        degree_correction: bool = False,
        tol: float | None = None,
        solver: str = "auto",
        max_iterations: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.sizes, self.degree_correction = n_clusters, sizes, degree_correction
        self.tol, self.solver, self.max_iterations = tol, solver, max_iterations
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        parameters = self.n_clusters, self.sizes, self.degree_correction
        result = self._fit(fit.detect_communities, as_graph(X), rng, *parameters)
        self.labels_, self.n_clusters_ = result.estimate, result.facts["clusters"]
        self.lambda_, self.modularity_ = result.facts.get("lambda"), result.facts["modularity"]
        return self


class AngularSynchronization(_GraphEstimator):
    """Angles from measurements of their differences.

    Entry (i, j) of a matrix is weight·exp(i(θ_i - θ_j)), or 0 if not measured. The edges of a
    NetworkX DiGraph have an `angle`, θ_source - θ_target in radians. Sets `angles_` in [-π, π] and
    `rms_residual_`. Nodes in different `components_` have no common origin: the first of each is 0.
    """

    def __init__(
        self, *, tol: float | None = None, solver: str = "auto", max_iterations: int | None = None
    ) -> None:
        self.tol, self.solver, self.max_iterations = tol, solver, max_iterations

    def fit(self, X: Any, y: Any = None) -> Self:
        result = self._fit(fit.synchronize, as_graph(X, angles=True))
        self.angles_, self.rms_residual_ = result.estimate, result.facts["rms_residual"]
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).angles_


class MaxCut(ClusterMixin, _GraphEstimator):
    """Two sides with the most weight between them. No cut exceeds `bound_`.

    Rounds the Goemans-Williamson relaxation by the best of 1,000 hyperplanes, then, with `polish`,
    moves single nodes. Sets `labels_` (0 or 1), `cut_` and the unpolished `rounded_cut_`.
    """

    def __init__(
        self,
        *,
        polish: bool = True,
        tol: float | None = None,
        solver: str = "auto",
        max_iterations: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.polish, self.random_state = polish, random_state
        self.tol, self.solver, self.max_iterations = tol, solver, max_iterations

    def fit(self, X: Any, y: Any = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        result = self._fit(fit.cut, as_graph(X), rng, self.polish)
        self.labels_ = result.estimate
        self.cut_, self.rounded_cut_ = result.facts["cut"], result.facts["rounded_cut"]
        return self
