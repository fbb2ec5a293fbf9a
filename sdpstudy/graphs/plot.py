"""A picture of a fit. Large matrices are averaged in blocks, so any size draws quickly."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import sparse

from sdpstudy.graphs.fit import Fit, residuals
from sdpstudy.graphs.graph import Graph

_MOST_BLOCKS = 250
_MOST_NAMES = 40


def plot_labels(graph: Graph, fit: Fit, title: str) -> Figure:
    """The graph and the SDP's solution, with the nodes sorted by label."""
    labels, factor = fit.estimate[fit.solved], fit.solution.factor
    graph = graph.subgraph(fit.solved)
    n = len(labels)
    centres = sparse.csr_array((np.ones(n), (labels, np.arange(n)))) @ factor
    order = np.lexsort((-np.sum(factor * centres[labels], axis=1), labels))
    block = np.arange(n) * min(n, _MOST_BLOCKS) // n
    average = sparse.csr_array((1 / np.bincount(block)[block], (block, order)))

    figure, (left, right) = _figure(title)
    weights = (average @ graph.matrix.real @ average.T).toarray()
    # A few heavy blocks would otherwise bleach the rest.
    limit = np.quantile(abs(weights[weights != 0]), 0.95) if weights.any() else 1
    mean = "mean " if n > _MOST_BLOCKS else ""
    for axes, image, top, name, unit in (
        (left, weights, limit, "Graph", "weight"),
        (right, (average @ factor) @ (average @ factor).T, 1, "SDP solution", "entry of Z"),
    ):
        shown = axes.imshow(
            image, cmap="RdBu", vmin=-top, vmax=top, extent=(0, n, n, 0), interpolation="nearest"
        )
        bar = figure.colorbar(shown, ax=axes, shrink=0.8, label=mean + unit)
        bar.ax.set_ylim(-top if image.min() < -1e-3 * top else 0, top)
        axes.set(title=name, xlabel="nodes, sorted by label")
        for edge in np.cumsum(np.bincount(labels))[:-1]:
            axes.axhline(edge, color="black", linewidth=0.6)
            axes.axvline(edge, color="black", linewidth=0.6)
        if n <= _MOST_NAMES:
            names = [str(graph.names[row])[:20] for row in order]
            axes.set_yticks(np.arange(n) + 0.5, names, fontsize=7, parse_math=False)
            axes.set_xticks([])
    return figure


def plot_angles(graph: Graph, fit: Fit, title: str) -> Figure:
    """Each node's angle, coloured by component, and how far the measurements are from them."""
    figure, (left, right) = _figure(title)
    left.scatter(
        np.arange(graph.nodes),
        fit.estimate,
        s=np.clip(3000 / graph.nodes, 2, 30),
        c=np.minimum(graph.component, 9),
        cmap="tab10",
        vmin=-0.5,
        vmax=9.5,
        rasterized=True,
    )
    left.set_yticks(np.pi * np.arange(-1, 1.5, 0.5), ["−π", "−π/2", "0", "π/2", "π"])
    colours = ", coloured by component" if graph.component.any() else ""
    left.set(title=f"Angles{colours}", xlabel="nodes, in order", ylabel="angle (radians)")
    right.hist(residuals(graph, fit.estimate)[0], bins=51, log=True)
    right.set(title="Residuals", xlabel="measured less estimated (radians)", ylabel="edges")
    return figure


def _figure(title: str) -> tuple[Figure, tuple[Axes, Axes]]:
    figure = Figure(figsize=(11, 5), dpi=150, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure, (figure.add_subplot(121), figure.add_subplot(122))
