"""What goes into a panel: a heat map, a curve with its intervals, or the model's thresholds."""

import itertools
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D

from sdpstudy.analysis import grid, phases, wording
from sdpstudy.analysis.figures import canvas
from sdpstudy.analysis.figures.canvas import COLOURS, DASHES, MARKERS, plain
from sdpstudy.analysis.review import Review

_EMPTY = "#d0d0d0"
# An image is far quicker to save, but some PDF viewers blur one of few pixels.
_MOST_VECTOR_TILES = 1000
_CONTOUR_POINTS = 36
# A solid white line beneath, so that a line shows on dark tiles too.
HALO: Any = [
    patheffects.withStroke(
        linewidth=3, foreground="white", dashes={"dash_offset": 0, "dash_list": None}
    )
]


def longest_axes(review: Review) -> list[str]:
    """The axes, numeric ones first and then by their number of values."""
    numeric = phases.numeric_axes(review.results)
    return sorted(review.axes, key=lambda x: (x not in numeric, -review.results.sizes[x]))


def map_axes(review: Review, fewest: int = 4) -> list[str]:
    """The horizontal and vertical axes of heat maps, if two numeric axes are long enough."""
    pair = [axis for axis in longest_axes(review)[:2] if review.results.sizes[axis] >= fewest]
    pair = [axis for axis in phases.numeric_axes(review.results) if axis in pair]
    return pair if len(pair) == 2 else []


def curve_axis(review: Review) -> str:
    """The axis that curves run along: the first in the study's order that is long enough."""
    long = [x for x in phases.numeric_axes(review.results) if review.results.sizes[x] >= 3]
    return (map_axes(review) or long or longest_axes(review))[0]


def held_fixed(
    review: Review, free: list[str], most_panels: int = 1, merit: xr.DataArray | None = None
) -> dict[str, Any]:
    """Values for as few of the other axes as leaves at most this many combinations.

    They pick the slice with the most `merit`, by default the most finished trials.
    """
    others, fixed = [axis for axis in longest_axes(review) if axis not in free], []
    while others and np.prod([review.results.sizes[axis] for axis in others]) > most_panels:
        fixed.append(others.pop(0))
    merit = review.counts.finished if merit is None else merit
    return grid.middle(merit, [axis for axis in review.axes if axis in fixed])


def at(fixed: Mapping[str, Any]) -> str:
    """The end of a caption that says which slice of the grid is drawn."""
    return f" Drawn at {wording.cell(fixed)}." if fixed else ""


def title(review: Review, point: Mapping[str, Any]) -> str:
    return ", ".join(
        wording.cell({dim: value}) if dim in review.axes else str(value)
        for dim, value in point.items()
        if review.results.sizes.get(dim) != 1
    )


def colour_scale(values: np.ndarray, attrs: Mapping, log: bool | None = None) -> ScalarMappable:
    """Viridis, turned so that better is always brighter."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    if attrs.get("kind") == "rate":
        norm = Normalize(0, 1)
    elif (canvas.spans_decades(values, attrs) if log is None else log) and high > 0:
        norm = LogNorm(finite[finite > 1e-6 * high].min(), high)
    else:
        norm = Normalize(low, high if high - low > 1e-9 * abs(high) else low + (abs(low) or 1))
    name = "viridis_r" if attrs.get("better") == "lower" else "viridis"
    return ScalarMappable(norm, mpl.colormaps[name])


def heat_map(panel: Axes, values: xr.DataArray, pair: list[str], colours: ScalarMappable) -> None:
    """One equal tile for each cell, grey where there is no value."""
    tiles = values.transpose(*pair[::-1]).values
    panel.set_facecolor(_EMPTY)
    tiles = np.clip(tiles, *colours.get_clim())
    style: Any = {"norm": colours.norm, "cmap": colours.cmap}
    if tiles.size > _MOST_VECTOR_TILES:
        panel.imshow(tiles, origin="lower", aspect="auto", interpolation="none", **style)
    else:
        x, y = (np.arange(size + 1) - 0.5 for size in tiles.shape[::-1])
        # Without edges, PDF viewers show seams between the tiles.
        panel.pcolormesh(x, y, tiles, edgecolors="face", linewidth=0.3, **style)
    for axis, dim in zip((panel.xaxis, panel.yaxis), pair, strict=True):
        _label_positions(axis, values[dim].values.tolist())
    panel.set_autoscale_on(False)


def _label_positions(axis: Any, labels: list) -> None:
    for digits in (3, 4, 6, 12):
        texts = [plain(wording.label(label, digits)) for label in labels]
        if len(set(texts)) == len(texts):
            break
    across, down = axis.axes.get_position().size * axis.axes.figure.get_size_inches()
    room = across / (0.06 + 0.058 * max(map(len, texts))) if axis.axis_name == "x" else down / 0.18
    step = -(-len(labels) // int(np.clip(room, 2, 7)))
    # Of the evenly spaced choices, the one with the shortest labels: 0.2, 0.4 and not 0.15, 0.35.
    start = min(range(step), key=lambda first: np.mean([len(text) for text in texts[first::step]]))
    axis.set_ticks(range(start, len(labels), step), texts[start::step])


def tile_position(values: xr.DataArray, points: np.ndarray) -> np.ndarray:
    """Where values of an axis lie on a heat map."""
    return np.interp(points, values.values, np.arange(values.size))


def threshold_contours(
    review: Review, pair: list[str], point: Mapping[str, Any], but: str = ""
) -> dict:
    """For each threshold that crosses this slice of the grid, its margin between the cells.

    Thresholds for the event `but` are left out.
    """
    fine = [
        np.linspace(values[0], values[-1], _CONTOUR_POINTS).tolist()
        if review.cells.is_continuous(axis)
        else values
        for axis in pair
        for values in [review.cells.axes[axis]]
    ]
    point = {axis: value for axis, value in point.items() if axis in review.axes}
    margins: dict[str, np.ndarray] = {}
    for i, j in np.ndindex(len(fine[0]), len(fine[1])):
        here = point | {pair[0]: fine[0][i], pair[1]: fine[1][j]}
        for name, threshold in phases.thresholds(review.cells, here).items():
            if threshold.event == but:
                continue
            if name not in margins:
                margins[name] = np.full((len(fine[1]), len(fine[0])), np.nan)
            margins[name][j, i] = min(max(threshold.margin, -1e9), 1e9)
    x, y = (tile_position(review.results[axis], v) for axis, v in zip(pair, fine, strict=True))
    return {name: (x, y, z) for name, z in margins.items() if (z > 0).any() and (z < 0).any()}


def draw_contours(panel: Axes, contours: dict, keys: Mapping[str, Line2D]) -> None:
    for name, (x, y, margin) in contours.items():
        dashes: Any = keys[name].get_linestyle()
        panel.contour(x, y, margin, [0], colors="black", linestyles=dashes).set_path_effects(HALO)


def threshold_keys(names: list[str]) -> dict[str, Line2D]:
    """A legend entry for each threshold."""
    return {
        name: Line2D([], [], color="black", ls=dashes)
        for name, dashes in zip(dict.fromkeys(names), itertools.cycle(DASHES))
    }


def curve_positions(panel: Axes, axis: xr.DataArray) -> np.ndarray:
    """Scale the horizontal axis for these grid values, and return where they lie on it."""
    x = axis.values
    if x.dtype.kind not in "iuf":
        _label_positions(panel.xaxis, x.tolist())
        panel.set_xlim(-0.5, len(x) - 0.5)
        return np.arange(len(x))
    is_geometric = x[0] > 0 and x[-1] >= 8 * x[0] and x[-1] - x[-2] > 3 * (x[1] - x[0])
    canvas.set_scale(panel, "x", x.astype(float), "log" if is_geometric else "linear")
    if x.dtype.kind in "iu" and len(x) <= 5:
        panel.set_xticks(x)
    return x


def series_style(index: int) -> dict[str, Any]:
    """The first series, which is usually the SDP, stays on top where they coincide."""
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    return {"color": colour, "marker": marker, "zorder": 2 + 1 / (index + 3)}


def curve(panel: Axes, x: np.ndarray, interval: xr.DataArray, **style: Any) -> Artist:
    """Estimates joined by a line, with a bar for each interval. Set the panel's limits first."""
    estimate, lower, upper = interval.transpose("statistic", ...).values[:3]
    lower, upper = (np.clip(end, *panel.get_ylim()) for end in (lower, upper))
    if len(x) > 30:
        panel.fill_between(x, lower, upper, color=style["color"], alpha=0.25, linewidth=0)
        style["markevery"] = len(x) // 15
    else:
        segments(panel, x, lower, x, upper, color=style["color"])
    return panel.plot(x, estimate, **style)[0]


def segments(panel: Axes, *ends: Any, **style: Any) -> None:
    """Thin lines from each (x0, y0) to (x1, y1), as one path."""
    x0, y0, x1, y1 = np.broadcast_arrays(*map(np.ravel, ends))
    x, y = (np.column_stack([a, b, np.full(a.shape, np.nan)]) for a, b in ((x0, x1), (y0, y1)))
    panel.plot(x.ravel(), y.ravel(), linewidth=0.7, **style)


def with_ends(interval: xr.DataArray, positive: bool = False) -> np.ndarray:
    """The values that a panel must have room for. A log scale need not reach the lower ends."""
    return interval.sel(statistic=["estimate", "upper", "lower"][: 3 - positive]).values.ravel()
