"""Figures that set the model's bounds and exponential rates beside the data."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from sdpstudy.analysis import bounds, wording
from sdpstudy.analysis.figures import marks
from sdpstudy.analysis.figures.canvas import (
    COLOURS,
    DASHES,
    Canvas,
    Plate,
    plain,
    set_scale,
    styled,
)
from sdpstudy.analysis.intervals import estimate_of
from sdpstudy.analysis.review import Review

_LOOSENESS_SHOWN = 1e-2, 1e4
_MEASURED: Any = {"color": "black", "marker": "o"}
_R_STAR: Any = {"color": COLOURS[-1], "marker": "s"}
_VERDICT_STYLES: Any = {
    bounds.NOT_CONTRADICTED: {"color": COLOURS[0], "marker": "o", "mfc": "none", "mew": 0.6},
    bounds.VACUOUS: {"color": COLOURS[-1], "marker": "s", "mfc": "none", "mew": 0.6},
    bounds.VIOLATED: {"color": COLOURS[1], "marker": "x"},
}


@styled
def bound_curves(review: Review) -> Plate | None:
    """For each bounded quantity, its measured quantile and its bounds along one axis."""
    if not review.axes or not review.verdicts.bound.size:
        return None
    along = marks.curve_axis(review)
    fixed = marks.held_fixed(review, [along], merit=review.verdicts.bound_value.notnull())
    table = review.verdicts.sel(fixed)
    groups: dict[tuple, list] = {}
    for name in table.bound.values:
        bound = table.sel(bound=name)
        is_rate = review.results[bound.quantity.item()].attrs.get("kind") == "rate"
        if np.isfinite(bound.bound_value).any() and not is_rate:
            key = tuple(bound[key].item() for key in ("quantity", "side", "bounded_label"))
            groups.setdefault(key, []).append(bound)
    if not groups:
        return None

    page = Canvas(len(groups), 1, gap=(0, 0.15), left=0.85, right=2.75, top=0.1, aspect=0.48)
    for index, ((quantity, side, label), members) in enumerate(groups.items()):
        panel, measured = page.panels[index], members[0].measured
        for bound in members[1:]:
            measured = measured.where(estimate_of(measured).notnull(), bound.measured.variable)
        level = 1 - review.failure_probability if side == "upper" else review.failure_probability
        curves = {f"measured, {level:g} quantile": measured}
        if "r_star" in review.fixed_points and side == "upper":
            r_star = review.fixed_points.r_star.sel(fixed)
            if quantity == "fixed_point":
                curves.clear()
            if quantity in ("excess_risk", "fixed_point"):
                curves[f"measured {r_star.long_name}"] = r_star
        values = np.concatenate(
            [*(estimate_of(z).values for z in curves.values()), *(b.bound_value for b in members)]
        )
        x = marks.curve_positions(panel, table[along])
        typical = np.nanmax(estimate_of(measured).values, initial=0)
        is_wide = side == "upper" and np.nanmin(values) >= -1e-6 * np.nanmax(values)
        set_scale(panel, "y", values, "symlog" if is_wide else "linear", typical)
        lines = {
            name: marks.curve(panel, x, interval, **_R_STAR if "r*" in name else _MEASURED)
            for name, interval in curves.items()
        }
        for number, bound in enumerate(members):
            style: Any = {
                "color": COLOURS[number % 6],
                "ls": DASHES[number % len(DASHES)],
                "marker": ".",
            }
            lines[bound.bound.item()] = panel.plot(x, bound.bound_value, **style)[0]
        names = [plain(textwrap.fill(name, 42)) for name in lines]
        panel.legend(list(lines.values()), names, loc="center left", bbox_to_anchor=(1.01, 0.5))
        name = "fixed point r̂" if quantity == "fixed_point" else review.long_name(quantity)
        name += f" ({label})" if label and review.results.sizes.get("algorithm") != 1 else ""
        page.label(index, wording.symbol(along), name, outer=True)
    caption = (
        f"Each bound beside the quantity that it bounds, at Δ = {review.failure_probability:g}. A "
        "bound is drawn where its hypotheses are met, and one that varies by draw as its quantile."
    )
    return Plate("bounds", caption + marks.at(fixed), page.figure)


@styled
def bound_looseness(review: Review) -> Plate | None:
    """How far each bound is from the data in each cell, marked by verdict."""
    if not review.verdicts.bound.size:
        return None
    names = review.verdicts.bound.values
    verdict = review.verdicts.verdict.values.reshape(len(names), -1)
    looseness = estimate_of(review.verdicts.looseness).values.reshape(verdict.shape)
    drawn = np.isin(verdict, bounds.TESTED) & np.isfinite(looseness)
    looseness = np.clip(looseness, *_LOOSENESS_SHOWN)
    rows = drawn.any(1)
    if not rows.any():
        return None
    names, verdict, looseness, drawn = names[rows], verdict[rows], looseness[rows], drawn[rows]
    texts = [textwrap.fill(name, 42) for name in names]
    left = 0.3 + 0.058 * max(len(line) for text in texts for line in text.splitlines())
    page = Canvas(
        1,
        1,
        left=left,
        top=0.1,
        widest=4,
        aspect=(0.3 + 0.28 * len(names)) / 4,
        legend=bounds.TESTED,
    )
    panel = page.panels[0]
    set_scale(panel, "x", np.append(looseness[drawn], 1), "log")
    y = np.arange(len(names))[:, None] + np.linspace(-0.3, 0.3, verdict.shape[1] + 2)[1:-1]
    lines = {}
    for kind, style in _VERDICT_STYLES.items():
        chosen = drawn & (verdict == kind)
        many = chosen.sum() > 5000
        lines[kind] = panel.plot(looseness[chosen], y[chosen], ls="", rasterized=many, **style)[0]
    panel.axvline(1, color="black", linewidth=0.6)
    panel.set_yticks(range(len(names)), map(plain, texts))
    panel.set_ylim(len(names) - 0.4, -0.6)
    page.label(0, "looseness: bound / measured", "")
    page.legend(lines)
    caption = (
        "The factor by which each bound could be tightened and still hold on "
        f"{100 * (1 - review.failure_probability):g}% of the draws, one point a cell. Cells where "
        "the quantity is 0 are left out, and the scale stops at 0.01 and 10⁴. For a lower bound "
        "the ratio is inverted."
    )
    return Plate("looseness", caption, page.figure)


@styled
def exponential_rates(review: Review) -> Plate | None:
    """The mean error against the signal on a log scale, with the fit and the censored cells."""
    fits = [review.rates.sel(law=law) for law in review.rates.law.values]
    fits = [fit for fit in fits if np.isfinite(fit.fitted_constant.values[0])]
    if not fits:
        return None
    dot: Any = {"color": COLOURS[0], "marker": "o", "ls": ""}
    wedge: Any = {"color": COLOURS[1], "marker": "v", "ls": "", "mfc": "none", "clip_on": False}
    keys = {
        "cell mean": Line2D([], [], **dot),
        "censored: no error": Line2D([], [], **wedge),
        "fit": Line2D([], [], color="black"),
        "covers every draw": Line2D([], [], color="black", ls="--"),
    }
    page = Canvas(
        len(fits), 2, gap=(0.75, 0.65), left=0.7, widest=4.2, aspect=0.65, legend=list(keys)
    )
    for index, (panel, fit) in enumerate(zip(page.panels, fits, strict=True)):
        x, censored = fit.rate_signal.values.ravel(), fit.censored.values.ravel()
        mean, lower, upper = fit.relative_error.values.reshape(len(x), -1).T[:3]
        erring = mean > 0
        # Censored cells far beyond the last error would squeeze the fit into a corner.
        end = min(np.nanmax(x[erring | censored]), 1.6 * x[erring].max())
        line = np.array(set_scale(panel, "x", np.array([0, end])))
        limits = set_scale(panel, "y", np.append(mean[erring], mean[erring].min() / 2), "log")
        low, high = (np.clip(z[erring], *limits) for z in (lower, upper))
        marks.segments(panel, x[erring], low, x[erring], high, color=COLOURS[0], alpha=0.5)
        panel.plot(x[erring], mean[erring], **dot)
        panel.plot(np.minimum(x[censored], end), np.full(censored.sum(), limits[0]), **wedge)
        constant = fit.fitted_constant
        panel.plot(line, np.exp(fit.fitted_intercept.item() - line / constant.values[0]), "k-")
        if np.isfinite(covering := fit.covering_constant.item()):
            panel.plot(line, np.exp(-line / covering), "k--")
        name = review.long_name(fit.quantity.item())
        title = f"{fit.law.item()}: C = {wording.with_interval(constant)}"
        page.label(index, "signal", f"mean {name} / prefactor", title)
    page.legend(keys)
    caption = (
        "Exponential rates, error ≤ prefactor · exp(−signal/C). Bars are 95% intervals. Censored "
        "cells sit on the lower edge, and those beyond the axis at its end."
    )
    return Plate("exponential_rates", caption, page.figure)
