"""A study's findings, in plain sentences made from its numbers. Brackets hold 95% intervals."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from sdpstudy.analysis import bounds, grid, phases, score_findings, wording
from sdpstudy.analysis.intervals import estimate_of, trials_for_quantile
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.wording import count, listing, number, with_interval
from sdpstudy.model import Model


def findings(
    results: xr.Dataset, failure_probability: float = 0.1, model: type[Model] | None = None
) -> list[str]:
    """The findings, most important first: the main result, r*(Δ), the verdicts, the transition."""
    return review_findings(Review(results, failure_probability, model))


def review_findings(review: Review) -> list[str]:
    if not review.counts.finished.any():
        return ["No trial has finished, so there is nothing to report yet.", trial_counts(review)]
    headline, others = review.scores[:1], review.scores[1:]
    found = [score_findings.main_result(review, name) for name in headline]
    found += [*_fixed_point(review), *_verdicts(review), *_transitions(review), *_rates(review)]
    for name in headline:
        found += score_findings.growth_with_size(review, name)
        found += score_findings.results_by_group(review, name)
        found += [score_findings.score_range(review, name)]
    found += [*_zero_fixed_point(review), *_localisation(review)]
    found += [score_findings.main_result(review, name) for name in others]
    return list(dict.fromkeys([*found, *_masked(review), trial_counts(review)]))


def trial_counts(review: Review) -> str:
    total = {name: int(cells.sum()) for name, cells in review.counts.items()}
    text = (
        f"{count(total['finished'], 'trial')} finished, of which {total['not_converged']:,} did "
        f"not converge; {total['failed']:,} failed"
    )
    if total["not_run"]:
        text += f"; {total['not_run']:,} not run"
    if total["skipped"]:
        text += f"; {count((review.counts.skipped > 0).sum(), 'impossible cell')} skipped"
    ran = (review.counts.finished + review.counts.failed).values
    if ran.any() and (fewest := ran[ran > 0].min()) < ran.max():
        text += f". The cells that have run have from {fewest:,} to {ran.max():,} trials"
    if total["failed"]:
        text += ". Failed trials are left out, which may favour easy draws"
    return text + "."


def _fixed_point(review: Review) -> Iterator[str]:
    table, level = review.fixed_points, 1 - review.failure_probability
    if "r_star" not in table:
        return
    r_star, error = table.r_star, table.error_quantile
    name, quantile = r_star.attrs["long_name"], f"the {level:g} quantile of the excess risk"
    measured = estimate_of(r_star).notnull()
    if measured.sum() == 1:
        index = np.unravel_index(measured.values.argmax(), measured.shape)
        text = f"The measured {name} is {with_interval(r_star[index])}, and {quantile} is "
        text += f"{with_interval(error[index])}."
    else:
        ratio = estimate_of(table.r_star_over_error).where(~_usually_exact(review)).values
        ratio = ratio[np.isfinite(ratio)]
        zeros = int((estimate_of(r_star) == 0).sum())
        text = f"The measured {name} is " + (
            f"0 in {zeros:,} of {count(measured.sum(), 'cell')}"
            if zeros
            else f"positive in {wording.every(measured.sum(), 'cell')}"
        )
        if ratio.size:
            cells = "one cell" if ratio.size == 1 else count(ratio.size, "cell")
            text += f"; in the {cells} without exact recovery it is {_multiple(ratio, quantile)}"
        text += "."
    if unbounded := int(np.isinf(r_star.sel(statistic="upper")).sum()):
        where = "" if unbounded == measured.sum() else f" in {count(unbounded, 'cell')}"
        text += f" Its interval has no upper end{where}: that takes {trials_for_quantile(level)}"
        text += " trials in each cell."
    yield text


def _usually_exact(review: Review) -> xr.DataArray:
    """The cells where recovery is exact on at least 1-Δ of the draws."""
    return estimate_of(review.summary.exact_recovery) >= 1 - review.failure_probability - 1e-12


def _multiple(ratios: np.ndarray, of: str) -> str:
    low, high = number(ratios.min()), number(ratios.max())
    if low == high:
        return f"{low} times {of}"
    return f"a median {number(np.median(ratios))} times {of} (range {low} to {high})"


def _verdicts(review: Review) -> Iterator[str]:
    if review.model is None:
        yield (
            f"The model {review.results.attrs['model_name']} is not built in, so its bounds and "
            "degenerate cells are unknown. To include them, add +study=FILE to the report command, "
            "or in Python pass model=YourModel to analysis.write_report. Without them the report "
            "is written as NAME-partial-report.html, and a full one is left as it is."
        )
    rows = review.verdict_summary.to_dict("records")
    if not rows:
        return
    for row in rows:
        row["tested"] = sum(row[kind] for kind in bounds.TESTED)
    violated = [row for row in rows if row[bounds.VIOLATED]]
    standing = [row for row in rows if row[bounds.NOT_CONTRADICTED] and row not in violated]
    vacuous = [row for row in rows if row["tested"] == row[bounds.VACUOUS] > 0]
    clauses = [
        f"“{row['bound']}” is violated in {row[bounds.VIOLATED]:,} of "
        + count(row["tested"], "cell")
        for row in violated
    ] or ["none is violated"]
    thin = [row for row in standing if row[bounds.VACUOUS] >= row[bounds.NOT_CONTRADICTED]]
    if firm := [row for row in standing if row not in thin]:
        fewest, most = (end(row["draws"] for row in firm) for end in (min, max))
        draws = (
            f"{fewest:,} to " * (fewest < most) + count(most, "draw") + " each" * (len(firm) > 1)
        )
        clauses += [f"{_are(firm)} not contradicted in {draws}"]
    clauses += [
        f"“{row['bound']}” is vacuous in {row[bounds.VACUOUS]:,} of {count(row['tested'], 'cell')} "
        "and not contradicted in the rest"
        for row in thin
    ]
    if vacuous:
        clauses += [f"{_are(vacuous)} vacuous wherever tested"]
    if untested := [row for row in rows if not row["tested"]]:
        causes = [kind for kind in bounds.VERDICTS if any(row[kind] for row in untested)]
        clauses += [f"{_are(untested)} without a verdict ({', '.join(causes)})"]
    yield f"Of {count(len(rows), 'bound')}, {'; '.join(clauses)}."


def _are(rows: list) -> str:
    return f"{len(rows)} {'is' if len(rows) == 1 else 'are'}"


def _transitions(review: Review) -> Iterator[str]:
    events = phases.all_events(review.results, review.failure_probability)
    for event in review.transitions.get("event", xr.DataArray([])).values:
        if event != phases.ZERO_FIXED_POINT:
            name = review.long_name(event) if event in review.results else event
            outcomes = events[event][0]
            trials, hits = int(outcomes.count()), int(outcomes.sum())
            if trials and hits in (0, trials):
                share = (
                    wording.every(trials, "trial") if hits else f"none of {count(trials, 'trial')}"
                )
                yield wording.sentence(f"{name} occurs in {share}, so the grid shows no transition")
            else:
                yield from _transition(review, event, f"The rate of {name} crosses one half")


def _transition(review: Review, event: str, subject: str) -> Iterator[str]:
    """The event's transition on the middle one of the lines that fix it best, if any does."""
    table = review.transitions
    measured = table.transition.sel(event=event, drop=True)
    lines = grid.points(measured, [str(dim) for dim in measured.dims if dim != "statistic"])
    inside = np.isfinite(measured.isel(statistic=slice(3))).all("statistic")
    seen = np.flatnonzero(inside if inside.any() else estimate_of(measured).notnull())
    if not seen.size:
        return
    point = lines[seen[len(seen) // 2]]
    where = wording.crossing(*measured.sel(point).values[:3].tolist())
    text = f"{subject} at {wording.symbol(table.along)} = {where}"
    text += f" when {wording.cell(point)}" if point else ""
    if "predicted" in table:
        predicted = table.predicted.isel(prediction=table.predicts.values == event)
        for threshold in predicted.sel(point).dropna("prediction"):
            text += f"; the threshold “{threshold.prediction.item()}” lies at "
            text += number(threshold.item())
    yield text + "."


def _zero_fixed_point(review: Review) -> Iterator[str]:
    if "r_star" not in review.fixed_points:
        return
    r_star, exact = estimate_of(review.fixed_points.r_star), _usually_exact(review)
    exact, share = exact & r_star.notnull(), f"{100 * (1 - review.failure_probability):g}%"
    if exact.any():
        zeros = int((r_star == 0).where(exact).sum()) or "none"
        yield (
            f"Recovery is exact on at least {share} of the draws in {count(exact.sum(), 'cell')}, "
            f"and r* = 0 in {zeros} of them: r* = 0 means that recovery would stay exact with the "
            "noise doubled."
        )
    if "transition" in review.transitions:
        subject = f"The measured {review.fixed_points.r_star.long_name} reaches 0"
        yield from _transition(review, phases.ZERO_FIXED_POINT, subject)


def _localisation(review: Review) -> Iterator[str]:
    table = review.fixed_points
    if "r_star" not in table:
        return
    share = estimate_of(table.localisation_gains)
    gains = share > 0.5
    text = (
        f"Localisation gains over the global approach on most draws in {int(gains.sum())} of "
        f"{count(share.count(), 'cell')}"
    )
    ratio = estimate_of(table.global_over_r_star).where(gains).values
    if np.isfinite(ratio).any():
        text += "; where it does and r* > 0, the global bound is "
        text += _multiple(ratio[np.isfinite(ratio)], "r*")
    yield text + "."


def _rates(review: Review) -> Iterator[str]:
    for law in review.rates.law.values:
        fit = review.rates.sel(law=law)
        constant = fit.fitted_constant
        if np.isnan(constant.values[0]):
            continue
        name = review.long_name(fit.quantity.item())
        cells = count(constant.sel(statistic="count"), "cell")
        if np.isinf(constant.values[0]):
            text = f"{law}: over {cells}, the mean {name} does not fall with the signal"
        else:
            text = f"{law}: a fit of exp(−signal/C) to the mean {name} in {cells} gives C = "
            quality = ", a poor fit" if fit.r_squared < 0.8 else ""
            text += f"{with_interval(constant)} (R² = {number(fit.r_squared.item(), 2)}{quality})"
        if censored := int(fit.censored.sum()):
            text += f", leaving out {count(censored, 'censored cell')} with no error"
        covering = fit.covering_constant.item()
        text += f"; C = {number(covering)}" if np.isfinite(covering) else "; no C"
        yield wording.sentence(text + " makes the bound cover every draw")


def _masked(review: Review) -> Iterator[str]:
    reasons = [reason for reason in review.degeneracy.values.ravel() if reason]
    if reasons:
        yield (
            f"The theory is masked in {count(len(reasons), 'degenerate cell')} "
            f"({listing(list(dict.fromkeys(reasons))[:3])})."
        )
