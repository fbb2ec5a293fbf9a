"""Figures of means over the grid: heat maps where it has two long axes, and curves otherwise."""

import numpy as np
import xarray as xr

from sdpstudy.analysis import grid, phases, wording
from sdpstudy.analysis.figures import marks
from sdpstudy.analysis.figures.canvas import (
    Canvas,
    Plate,
    set_scale,
    styled,
)
from sdpstudy.analysis.figures.layouts import MOST_PANELS, curve_plate, grey_cells, map_plate
from sdpstudy.analysis.intervals import estimate_of
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.scores import has_stages
from sdpstudy.analysis.wording import symbol


def score_figure(review: Review, output: str) -> Plate | None:
    """An output's mean in each cell, in the form that suits the grid."""
    if not review.has(output):
        return None
    return score_maps(review, output) if marks.map_axes(review) else score_curves(review, output)


@styled
def score_maps(review: Review, output: str, log: bool | None = None) -> Plate | None:
    """A heat map of an output's mean for each label, on one colour scale, with the thresholds.

    The scale is logarithmic if `log` is true, and by default if the means span decades.
    """
    pair = marks.map_axes(review)
    if not pair or not review.has(output):
        return None
    means, name = _final_stage(review, output)
    own = [str(dim) for dim in means.dims if dim not in (*review.axes, "statistic")]
    fixed = marks.held_fixed(review, pair, MOST_PANELS // len(grid.points(means, own)))
    means = estimate_of(means.sel(fixed))
    points = grid.points(means, [str(dim) for dim in means.dims if dim not in pair])
    slices = [tuple((k, v) for k, v in (fixed | p).items() if k not in own) for p in points]
    contours = {key: marks.threshold_contours(review, pair, dict(key)) for key in set(slices)}
    keys = marks.threshold_keys([name for key in slices for name in contours[key]])

    page = Canvas(len(points), 4, gap=(0.12, 0.36), right=0.8, widest=2.8, legend=list(keys))
    colours = marks.colour_scale(means.values, review.results[output].attrs, log)
    for index, (panel, point) in enumerate(zip(page.panels, points, strict=True)):
        marks.heat_map(panel, means.sel(point), pair, colours)
        marks.draw_contours(panel, contours[slices[index]], keys)
        page.label(index, symbol(pair[0]), symbol(pair[1]), marks.title(review, point), outer=True)
    x, top, width, height = page.boxes[page.columns - 1]
    bottom = page.boxes[-1][1]
    page.colour_bar(colours, name, (x, bottom, width, top + height - bottom))
    page.legend(keys)
    caption = wording.sentence(f"{wording.mean_of(name)} in each cell")
    caption += " Lines are predicted thresholds." * bool(keys)
    return Plate(output, caption + grey_cells(means) + marks.at(fixed), page.figure)


@styled
def score_curves(review: Review, output: str) -> Plate | None:
    """An output's mean along one axis, with a line for each label.

    An output `cut` is drawn together with those named like `observed_cut`.
    """
    if not review.has(output):
        return None
    family = _family(review, output)
    means, name = _final_stage(review, family[0])
    if len(family) > 1:
        names = xr.DataArray(list(map(review.long_name, family)), dims="statistic_of")
        means = xr.concat([review.summary[member] for member in family], names)
        name = family[0].replace("_", " ")
    return curve_plate(review, family[0], {name: means}, wording.sentence(wording.mean_of(name)))


@styled
def estimator_errors(review: Review) -> Plate | None:
    """The excess risk, the ℓ₁ error and the solve time over the grid, with r*(Δ) if measured."""
    if not review.axes or not all(map(review.has, ("excess_risk", "l1_error", "solve_seconds"))):
        return None
    error = "l1_error_per_entry" if "l1_error_per_entry" in review.summary else "l1_error"
    shown = {
        review.long_name(name): review.summary[name].assign_attrs(better="lower")
        for name in ("excess_risk", error, "solve_seconds")
    }
    caption = "The SDP estimator: the means of its excess risk, entrywise error and solve time"
    if "r_star" in review.fixed_points:
        r_star = review.fixed_points.r_star
        shown[r_star.long_name] = r_star.assign_attrs(better="lower")
        caption += ", and the measured fixed point"
    plate = map_plate if marks.map_axes(review) else curve_plate
    return plate(review, "estimator", shown, caption + ".")


@styled
def missing_trials(review: Review) -> Plate | None:
    """Where trials failed, did not converge or have not run, if anywhere."""
    states = [x for x in ("failed", "not_converged", "not_run") if review.counts[x].any()]
    if not review.axes or not states:
        return None
    pair = marks.longest_axes(review)[:2]
    others = [axis for axis in review.axes if axis not in pair]
    page = Canvas(len(states), 3, gap=(1.15, 0), right=0.7, widest=2.6)
    for index, (panel, state) in enumerate(zip(page.panels, states, strict=True)):
        counts, name = review.counts[state].sum(others), f"trials {state.replace('_', ' ')}"
        if len(pair) == 2:
            colours = marks.colour_scale(
                np.append(counts.values, 0), {"better": "lower"}, log=False
            )
            marks.heat_map(panel, counts, pair, colours)
            page.colour_bar(colours, name, page.boxes[index]).locator_params("y", integer=True)
            page.label(index, symbol(pair[0]), symbol(pair[1]))
        else:
            x = marks.curve_positions(panel, counts[pair[0]])
            set_scale(panel, "y", np.append(counts.values, 0))
            panel.vlines(x, 0, counts.values, linewidth=3)
            page.label(index, symbol(pair[0]), name)
    summed = f", summed over {wording.listing(map(symbol, others))}" if others else ""
    return Plate("missing_trials", f"Trials without a converged result{summed}.", page.figure)


@styled
def phase_diagram(review: Review) -> Plate | None:
    """The rates of exact recovery and of r̂ = 0, with measured transitions and the thresholds."""
    if not review.axes or not review.has("exact_recovery"):
        return None
    exact = review.results.exact_recovery
    if exact.dims != review.results.status.dims or exact.kind != "rate" or exact.max() < 1:
        return None
    shown = {"rate of exact recovery": review.summary.exact_recovery}
    events = ["exact_recovery"]
    caption = "Phase diagram of exact recovery"
    if "r_star" in review.fixed_points:
        shown["rate of r̂ = 0"] = review.fixed_points.fixed_point_zero.assign_attrs(kind="rate")
        events.append(phases.ZERO_FIXED_POINT)
        level = 1 - review.failure_probability
        caption += (
            f", and of r̂ = 0. The fixed point r* is 0 where the second rate reaches {level:g}"
        )
    plate = map_plate if marks.map_axes(review, 3) else curve_plate
    return plate(review, "phase_diagram", shown, caption + ".", events)


def _final_stage(review: Review, output: str) -> tuple[xr.DataArray, str]:
    means, name = review.summary[output], review.long_name(output)
    if has_stages(means):
        return means.sel(stage="after", drop=True), f"{name} after the SDP"
    return means, name


def _family(review: Review, output: str) -> list[str]:
    """The shortest score whose name ends this one's, and then the outputs named after it."""
    dims = review.results[output].dims
    alike = [str(name) for name, values in review.results.items() if values.dims == dims]
    alike = [name for name in alike if name not in grid.ORACLE_OUTPUTS]
    if "stage" in dims or output not in alike:
        return [output]
    root = min((name for name in alike if f"_{output}".endswith(f"_{name}")), key=len)
    return [root, *(name for name in alike if name.endswith(f"_{root}"))]
