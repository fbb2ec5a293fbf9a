"""Figures of the measured fixed point: against the error, and as the crossing of φ(r) and r/2."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from sdpstudy.analysis.figures import marks
from sdpstudy.analysis.figures.canvas import (
    COLOURS,
    Canvas,
    Plate,
    set_scale,
    styled,
)
from sdpstudy.analysis.review import Review

# With more cells than this, bars would hide the points.
_MOST_BARS = 400


@styled
def error_against_fixed_point(review: Review) -> Plate | None:
    """Each cell's error quantile against r*(Δ), and r*(Δ) against the global bound."""
    table = review.fixed_points
    if "r_star" not in table:
        return None
    page = Canvas(2, 2, gap=(0.75, 0), aspect=0.9)
    pairs = ((table.r_star, table.error_quantile), (table.global_bound, table.r_star))
    for index, (panel, (x, y)) in enumerate(zip(page.panels, pairs, strict=True)):
        _scatter(panel, x, y)
        page.label(index, x.long_name, y.long_name)
    r = np.concatenate([[0], np.geomspace(1e-9, 1, 300)]) * page.panels[0].get_xlim()[1]
    page.panels[0].plot(r, r, "k-", linewidth=0.7, label="error = r*")
    page.panels[0].plot(r, r / 2, "k--", linewidth=0.7, label="error = r*/2")
    ends = page.panels[1].get_xlim()
    page.panels[1].plot(ends, ends, "k-", linewidth=0.7, label="no gain from localisation")
    for panel in page.panels:
        panel.legend(loc="upper left")
    caption = (
        "Left: the measured error against the measured fixed point, one point a cell. The paper's "
        "Theorem 1 puts each point below the solid line; as 2E(Ẑ) ≤ r̂ on every draw, it also lies "
        "below the dashed one. Right: r* against the best bound that does not localise. Bars are "
        "95% intervals, and run to the edge where trials are too few to end them."
    )
    return Plate("error_against_fixed_point", caption, page.figure)


def _scatter(panel: Axes, *intervals: xr.DataArray) -> None:
    x, y = (z.transpose("statistic", ...).values.reshape(z.statistic.size, -1) for z in intervals)
    positive = x[0][x[0] > 0]
    is_crowded = positive.size and np.quantile(positive, 0.25) < positive.max() / 20
    scale = "symlog" if is_crowded else "linear"
    for which in "xy":
        limits = set_scale(panel, which, np.concatenate([[0], x[0], x[2], y[0], y[2]]), scale)
    bars = {"color": COLOURS[0], "alpha": 0.12 if np.isinf(x).any() else 0.4}
    x, y = np.clip(x, *limits), np.clip(y, *limits)
    if x.shape[1] <= _MOST_BARS:
        marks.segments(panel, x[1], y[0], x[2], y[0], **bars)
        marks.segments(panel, x[0], y[1], x[0], y[2], **bars)
    panel.plot(x[0], y[0], "o", color=COLOURS[0], rasterized=x.shape[1] > 5000)


@styled
def localized_complexity(curve: Any, bracket: Any, excess_risk: float | None = None) -> Plate:
    """One draw's φ(r) crossing r/2 at r̂.

    `curve` comes from `theory.fixed_point.localized_complexity`, and `bracket` from `fixed_point`.
    """
    page = Canvas(1, 1, widest=4.2, aspect=0.68, top=0.1)
    panel = page.panels[0]
    end = max(curve.radius.max(), 1.15 * bracket.upper)
    radius, lower = np.append(curve.radius, end), np.append(curve.lower, curve.lower[-1])
    upper = np.append(curve.upper, bracket.global_complexity)
    panel.fill_between(radius, lower, upper, color=COLOURS[0], alpha=0.3, linewidth=0)
    panel.plot(radius, lower, color=COLOURS[0], label="φ(r)")
    panel.plot([0, end], [0, end / 2], "k-", linewidth=0.8, label="r/2")
    panel.axhline(bracket.global_complexity, color=COLOURS[2], ls="--", label="h(0)")
    panel.plot(bracket.upper, bracket.upper / 2, "o", color=COLOURS[1], ms=5, label="fixed point r̂")
    if excess_risk is not None:
        panel.axvline(excess_risk, color=COLOURS[3], ls=":", label="excess risk of Ẑ")
    set_scale(panel, "x", np.array([0, end]))
    set_scale(panel, "y", np.array([0, 1.25 * bracket.global_complexity]))
    panel.legend(loc="lower right")
    page.label(0, "excess risk r", "largest noise gain")
    caption = "The largest noise gain φ(r) within excess risk r falls below r/2 at the fixed point."
    return Plate("localized_complexity", caption, page.figure)
