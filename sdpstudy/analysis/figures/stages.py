"""What the SDP does for each algorithm: its score on the raw data, and on the SDP's estimate."""

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from sdpstudy.analysis import grid
from sdpstudy.analysis.figures import marks
from sdpstudy.analysis.figures.canvas import (
    COLOURS,
    Canvas,
    Plate,
    plain,
    set_scale,
    set_ticks,
    styled,
)
from sdpstudy.analysis.figures.layouts import dot_canvas
from sdpstudy.analysis.intervals import estimate_of
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.score_findings import choice_axes
from sdpstudy.analysis.scores import has_stages, stage_change
from sdpstudy.analysis.wording import symbol

_STAGES = ("before", "after")


@styled
def before_and_after(review: Review, output: str | None = None) -> Plate | None:
    """The paper's figure: for each algorithm, heat maps of a score before and after the SDP, their
    difference, and its histogram. Grids without two long axes get curves or dots."""
    output = output or review.headline
    if not review.has(output) or not has_stages(review.results[output]):
        return None
    name, means = review.long_name(output), review.summary[output]
    free = marks.map_axes(review, 3) or ([marks.curve_axis(review)] if review.axes else [])
    fixed = marks.held_fixed(review, free)
    own = [dim for dim in grid.label_dims(review.results, output) if dim != "stage"]
    rows, means = grid.points(means, own), means.sel(fixed)
    caption = f"Mean {name} before and after the SDP"
    if len(free) == 2:
        changes = estimate_of(review.stage_differences[output].sel(fixed))
        page = _maps(review, estimate_of(means), changes, rows, free, name)
        caption += ", the difference, and a histogram of the difference over the cells. Blue is a"
        caption += " gain from the SDP and red a loss."
    else:
        page = (
            _curves(review, means, rows, free[0], name)
            if free
            else dot_canvas(review, {name: means}, ["stage"])
        )
        caption += ". Bars are 95% intervals."
    return Plate(f"{output}_before_and_after", caption + marks.at(fixed), page.figure)


@styled
def effect_of_sdp(review: Review, output: str | None = None) -> Plate | None:
    """The paired change in a score, averaged over the numeric axes."""
    output = output or review.headline
    if not review.has(output) or not has_stages(review.results[output]):
        return None
    name, groups = review.long_name(output), choice_axes(review)
    averaged = [axis for axis in review.axes if axis not in groups]
    changes = review.average(stage_change(review.results[output]), averaged)
    page = dot_canvas(review, {f"change in {name}, after − before": changes}, groups)
    set_scale(page.panels[0], "x", np.append(marks.with_ends(changes), 0))
    page.panels[0].axvline(0, color="black", linewidth=0.6)
    caption = f"The change in the {name} from the SDP, paired by draw"
    caption += " and averaged over the cells" * bool(averaged) + ". Bars are 95% intervals."
    return Plate(f"{output}_change", caption, page.figure)


def _maps(
    review: Review, means: xr.DataArray, changes: xr.DataArray, rows: list, pair: list, name: str
) -> Canvas:
    page = Canvas(4 * len(rows), 4, gap=(0.16, 0.12), left=0.75, right=0.5, top=0.75, aspect=0.72)
    scale = marks.colour_scale(means.values, means.attrs, log=False)
    reach = np.nanmax(np.abs(changes.values), initial=0) or 1
    gain_is_blue = "RdBu" if means.attrs.get("better") == "higher" else "RdBu_r"
    diverging = ScalarMappable(Normalize(-reach, reach), mpl.colormaps[gain_is_blue])
    for number, row in enumerate(rows):
        tiles = [*(means.sel(row).sel(stage=stage) for stage in _STAGES), changes.sel(row)]
        titles = ("before the SDP", "after the SDP", "after − before", "histogram")
        for column, title in enumerate(titles):
            index, title = 4 * number + column, "" if number else title
            if column < 3:
                colours = diverging if column == 2 else scale
                marks.heat_map(page.panels[index], tiles[column], pair, colours)
                side = f"{marks.title(review, row)}\n{symbol(pair[1])}"
                page.label(index, symbol(pair[0]), side, title, outer=True)
            else:
                page.label(index, "after − before", "", title, outer=True)
                _histogram(page.panels[index], tiles[2].values, reach)
    x, y, width, height = page.boxes[0]
    page.colour_bar(scale, name, (x, y, page.boxes[1][0] + width - x, height), above=True)
    page.colour_bar(diverging, "change", page.boxes[2], above=True).locator_params("x", nbins=3)
    return page


def _histogram(panel: Axes, changes: np.ndarray, reach: float) -> None:
    # An odd number of bins centres one on 0, so that no change is not drawn as a gain or a loss.
    counts, edges = np.histogram(changes[np.isfinite(changes)], 21, (-reach, reach))
    panel.stairs(counts, edges, fill=True, color=COLOURS[-1])
    panel.axvline(0, color="black", linewidth=0.6)
    set_ticks(panel.xaxis, -reach, reach)
    panel.locator_params("x", nbins=3)
    panel.yaxis.set_major_locator(mpl.ticker.MaxNLocator(3, integer=True))
    panel.yaxis.tick_right()
    panel.tick_params(labelright=True)
    panel.yaxis.set_label_coords(1.27, 0.5)
    panel.set_ylabel("cells", va="center")


def _curves(review: Review, means: xr.DataArray, rows: list, along: str, name: str) -> Canvas:
    legend = [f"{stage} the SDP" for stage in _STAGES]
    page = Canvas(len(rows), 4, gap=(0.15, 0.3), legend=legend)
    for index, (panel, row) in enumerate(zip(page.panels, rows, strict=True)):
        x = marks.curve_positions(panel, means[along])
        set_scale(panel, "y", marks.with_ends(means))
        lines = [
            marks.curve(panel, x, means.sel(row).sel(stage=stage), **marks.series_style(number))
            for number, stage in enumerate(_STAGES)
        ]
        page.label(index, symbol(along), name, marks.title(review, row), outer=True)
    page.legend(dict(zip(map(plain, legend), lines, strict=True)))
    return page
