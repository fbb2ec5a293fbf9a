"""Three ways to lay estimates out over a grid: heat maps, curves, and dots for a single cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sdpstudy.analysis import grid, phases
from sdpstudy.analysis.figures import marks
from sdpstudy.analysis.figures.canvas import (
    COLOURS,
    DASHES,
    Canvas,
    Plate,
    plain,
    set_scale,
    spans_decades,
)
from sdpstudy.analysis.intervals import estimate_of
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.wording import symbol

MOST_PANELS = 12
_MOST_TRANSITIONS = 20  # more would hide the map
_TRANSITION: Any = {"marker": "D", "ls": "", "ms": 4.5, "mec": "white", "mew": 0.6, "zorder": 3}
_TRANSITION_KEY = {"measured transition": Line2D([], [], color=COLOURS[1], **_TRANSITION)}
_BARS = "Bars are 95% intervals."


def map_plate(
    review: Review, name: str, shown: dict, caption: str, events: Sequence[str] = ()
) -> Plate:
    """A heat map and a colour bar for each quantity. `events` adds thresholds and transitions."""
    pair = marks.map_axes(review, 3)
    first = estimate_of(next(iter(shown.values())))
    fixed = marks.held_fixed(review, pair, merit=(first > 0) & (first < 1) if events else None)
    contours = marks.threshold_contours(review, pair, fixed, but="other") if events else {}
    keys = marks.threshold_keys(list(contours))
    keys |= _TRANSITION_KEY if events else {}
    page = Canvas(
        len(shown), 2, gap=(1.2, 0.5), right=0.75, top=0.12, widest=2.8, legend=list(keys)
    )
    for index, (label, interval) in enumerate(shown.items()):
        panel, means = page.panels[index], estimate_of(interval.sel(fixed))
        colours = marks.colour_scale(means.values, interval.attrs)
        marks.heat_map(panel, means, pair, colours)
        marks.draw_contours(panel, contours, keys)
        page.colour_bar(colours, label, page.boxes[index])
        page.label(index, symbol(pair[0]), symbol(pair[1]))
        if events:
            along, crossings = _crossings(review, pair, fixed, events[index])
            across = np.arange(crossings.shape[1])[:: -(-crossings.shape[1] // _MOST_TRANSITIONS)]
            crossings = crossings[:, across]
            order = slice(None, None, 1 if along == pair[0] else -1)
            estimate, lower, upper = ((z, across)[order] for z in crossings)
            marks.segments(panel, *lower, *upper, color=COLOURS[1], path_effects=marks.HALO)
            panel.plot(*estimate, color=COLOURS[1], **_TRANSITION)
    page.legend(keys)
    caption += f" {_BARS}" if events else ""
    return Plate(name, caption + grey_cells(first.sel(fixed)) + marks.at(fixed), page.figure)


def _crossings(review: Review, pair: list, fixed: dict, event: str) -> tuple[str, np.ndarray]:
    """The axis of the transitions, and their estimates and ends as positions on a heat map."""
    along = review.transitions.along
    table = review.transitions_along(along if along in pair else pair[0]).sel(fixed)
    measured = table.transition.sel(event=event)
    measured = measured.where(estimate_of(measured).notnull()).transpose("statistic", ...)
    return table.along, marks.tile_position(review.results[table.along], measured.values[:3])


def curve_plate(
    review: Review, name: str, shown: dict, caption: str, events: Sequence[str] = ()
) -> Plate:
    """Curves along one axis. Labels are lines and other axes are panels; without labels,
    the other axes are lines. A grid with no axis gets a dot for each label."""
    if not review.axes:
        return Plate(name, f"{caption} {_BARS}", dot_canvas(review, shown).figure)
    along, first = marks.curve_axis(review), next(iter(shown.values()))
    own = [str(dim) for dim in first.dims if dim not in (*review.axes, "statistic")]
    fixed = marks.held_fixed(review, [along], MOST_PANELS if own else len(COLOURS))
    others = [axis for axis in review.axes if axis not in (along, *fixed)]
    lines, facets = (grid.points(first, dims) for dims in ((own, others) if own else (others, [])))
    predicted = None
    if along in phases.numeric_axes(review.results) and len(shown) < 3:
        predicted = phases.predictions(review.results, review.cells, along).get("predicted")
    crossed = [] if predicted is None else [x for x in predicted.sel(fixed) if x.notnull().any()]
    crossed = [x for x in crossed if not (events and x.predicts == "other")]
    keys = marks.threshold_keys([threshold.prediction.item() for threshold in crossed])
    names = [marks.title(review, line) for line in lines]
    measured = []
    if events and along in phases.numeric_axes(review.results):
        table = review.transitions_along(along).sel(fixed)
        measured = [table.transition.sel(event=event) for event in events]
        keys |= _TRANSITION_KEY

    count = len(shown) * len(facets)
    gap = (0.75, 0.55) if len(shown) > 1 else (0.15, 0.4)
    legend = [*filter(None, names), *keys]
    page = Canvas(
        count, 2 if count == 4 or len(shown) > 1 else 3, gap=gap, left=0.78, legend=legend
    )
    entries = {}
    for index, panel in enumerate(page.panels):
        label, means = list(shown.items())[index // len(facets)]
        facet, means = facets[index % len(facets)], means.sel(fixed)
        x = marks.curve_positions(panel, means[along])
        _scale_means(panel, means)
        for number, line in enumerate(lines):
            style = marks.series_style(number)
            entries[names[number]] = marks.curve(panel, x, means.sel(facet | line), **style)
            if measured and np.isfinite((ends := measured[index].sel(line).values)[0]):
                level, ends = measured[index].crossed_level.item(), np.clip(ends, x[0], x[-1])
                colour = style["color"] if lines[1:] else COLOURS[1]
                marks.segments(panel, ends[1], level, ends[2], level, color=colour)
                panel.plot(ends[0], level, color=colour, **_TRANSITION)
            for dash, threshold in enumerate(crossed if number == 0 or not own else ()):
                where = threshold.sel(facet if own else line).item()
                colour = "black" if own or len(lines) == 1 else style["color"]
                panel.axvline(where, color=colour, ls=DASHES[dash % len(DASHES)], linewidth=0.8)
        page.label(index, symbol(along), label, marks.title(review, facet), outer=len(shown) == 1)
    page.legend({key: line for key, line in entries.items() if key} | keys)
    thresholds = " Vertical lines are predicted thresholds." * bool(crossed)
    return Plate(name, f"{caption} {_BARS}{thresholds}{marks.at(fixed)}", page.figure)


def _scale_means(panel: Axes, means: xr.DataArray) -> None:
    if means.attrs.get("kind") == "rate":
        set_scale(panel, "y", np.array([0, 1]))
    elif spans_decades(estimate_of(means).values, means.attrs):
        set_scale(panel, "y", marks.with_ends(means, positive=True), "symlog")
    else:
        set_scale(panel, "y", marks.with_ends(means))


def dot_canvas(review: Review, shown: dict, groups: Sequence[str] = ()) -> Canvas:
    """A row for each label with a dot for each of its groups, and a panel for each quantity."""
    first = next(iter(shown.values()))
    rows = grid.points(first, [str(dim) for dim in first.dims if dim not in (*groups, "statistic")])
    series = grid.points(first, groups)
    texts, names = ([marks.title(review, point) for point in x] for x in (rows, series))
    height = 0.3 + len(rows) * (0.14 + 0.05 * len(series))
    left = min(0.3 + 0.06 * max(map(len, texts)), 3)
    legend = list(filter(None, names))
    page = Canvas(len(shown), 3, left=left, top=0.1, aspect=height / 3.4, legend=legend)
    entries = {}
    for index, (label, means) in enumerate(shown.items()):
        panel = page.panels[index]
        set_scale(panel, "x", marks.with_ends(means))
        panel.set_yticks(range(len(rows)), map(plain, texts))
        panel.set_ylim(len(rows) - 0.4, -0.6)
        for number, point in enumerate(series):
            estimate, lower, upper = np.transpose([means.sel(point | row)[:3] for row in rows])
            y = np.arange(len(rows)) + 0.7 * ((number + 0.5) / len(series) - 0.5)
            style = marks.series_style(number)
            marks.segments(panel, lower, y, upper, y, color=style["color"])
            entries[names[number]] = panel.plot(estimate, y, ls="", **style)[0]
        page.label(index, label, "")
    page.legend({key: line for key, line in entries.items() if key})
    return page


def grey_cells(means: xr.DataArray) -> str:
    return " Grey cells are degenerate or have no results." if means.isnull().any() else ""
