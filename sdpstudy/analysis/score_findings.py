"""Sentences on a study's scores: what the SDP changes, which algorithm wins, and the range."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from sdpstudy.analysis import grid, phases, wording
from sdpstudy.analysis.intervals import estimate_of, within_range
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.scores import has_stages, stage_change
from sdpstudy.analysis.wording import count, listing, number, with_interval

_MOST_GROUPS = 6


def main_result(review: Review, output: str) -> str:
    values = review.results[output]
    if has_stages(values) and choice_axes(review):
        return _effect_by_group(review, values)
    if has_stages(values):
        return _effect_of_sdp(review, values)
    if any(values.sizes[dim] > 1 for dim in grid.label_dims(review.results, output)):
        return _ranking(review, values)
    return score_range(review, output)


def results_by_group(review: Review, output: str) -> Iterator[str]:
    """The main result again for each combination of the axes that are choices, not numbers."""
    groups = choice_axes(review)
    if groups and grid.label_dims(review.results, output):
        for point in grid.points(review.results, groups):
            part = Review(review.results.sel(point), review.failure_probability, review.model)
            if part.has(output):
                text = main_result(part, output)
                yield f"With {wording.cell(point)}: {text[0].lower()}{text[1:]}"


def choice_axes(review: Review) -> list[str]:
    groups = [axis for axis in review.axes if axis not in phases.numeric_axes(review.results)]
    return groups if np.prod([review.results.sizes[x] for x in groups]) <= _MOST_GROUPS else []


def score_range(review: Review, output: str) -> str:
    """The extremes over the grid, after the SDP and for the algorithm that is best on average."""
    means, name = review.summary[output], review.long_name(output)
    if has_stages(means):
        means = means.sel(stage="after", drop=True)
        name += " after the SDP"
    if own := [dim for dim in grid.label_dims(review.results, output) if dim in means.dims]:
        best = _extreme(_sign(means) * estimate_of(means).mean(review.axes), own, "min")
        means = means.sel(best)
        name += f" ({_joined(best)})" if len(grid.points(review.results, own)) > 1 else ""
    is_rate = means.attrs.get("kind") == "rate"
    subject = f"The rate of {name}" if is_rate else f"The {wording.mean_of(name)}"
    low, high = (_extreme(estimate_of(means), review.axes, end) for end in ("min", "max"))
    if estimate_of(means).count() == 1:
        trials = count(means.sel(low).sel(statistic="count"), "trial")
        where = f" at {wording.cell(low)}" if low else ""
        return f"{subject} is {with_interval(means.sel(low))}{where}, over {trials}."
    if low == high:
        return f"{subject} is {number(estimate_of(means).min().item())} in every cell with results."
    return (
        f"{subject} runs from {with_interval(means.sel(low))} at {wording.cell(low)} "
        f"to {with_interval(means.sel(high))} at {wording.cell(high)}."
    )


def growth_with_size(review: Review, output: str) -> Iterator[str]:
    """How each label's mean moves from the smallest n to the largest."""
    if "n" not in review.axes:
        return
    own = grid.label_dims(review.results, output)
    fixed = grid.middle(review.counts.finished, [axis for axis in review.axes if axis != "n"])
    means = review.summary[output].sel(fixed)
    seen = means.n.values[estimate_of(means).notnull().all(own).values]
    if len(seen) < 2 or has_stages(means):
        return
    moves = [
        f"from {with_interval(line.sel(n=seen[0]))} to {with_interval(line.sel(n=seen[-1]))}"
        + (f" for {_joined(point)}" if point else "")
        for point in grid.points(means, own)
        for line in [means.sel(point)]
    ]
    at = f" at {wording.cell(fixed)}" if fixed else ""
    yield (
        f"As n grows from {seen[0]:,} to {seen[-1]:,}{at}, the "
        f"{wording.mean_of(review.long_name(output))} goes {listing(moves)}."
    )


def _effect_of_sdp(review: Review, values: xr.DataArray) -> str:
    name = review.long_name(str(values.name))
    changes = review.average(stage_change(values))
    own = [str(dim) for dim in changes.dims if dim != "statistic"]
    each = {_joined(point): changes.sel(point) for point in grid.points(changes, own)}
    before = estimate_of(review.average(values.sel(stage="before", drop=True)))
    start = {_joined(point): before.sel(point).item() for point in grid.points(changes, own)}
    moves = {
        key: f"from {number(start[key])} to {number(start[key] + change.values[0])}, a change of "
        + with_interval(change)
        for key, change in each.items()
    }
    opening = _over_cells(changes)
    if len(each) == 1:
        return f"{opening} the SDP takes the {name} {listing(moves.values())}."

    sign = _sign(values)
    ranked = sorted(each, key=lambda key: np.nan_to_num(sign * each[key].values[0], nan=np.inf))
    better = [key for key in ranked if (sign * each[key].values[1:3] < 0).all()]
    worse = [key for key in ranked[::-1] if (sign * each[key].values[1:3] > 0).all()]
    unclear = [key for key in each if key not in better + worse]
    kind = own[0] if len(own) == 1 else "case"
    kinds = count(len(each), kind)
    clauses: list[str] = []
    for keys, verb in zip((better, worse), ("lowers", "raises")[::sign], strict=True):
        if keys:
            what = "it" if clauses else f"the {name}"
            who = (
                wording.every(len(each), kind)
                if len(keys) == len(each)
                else f"{len(keys)} of {kinds}"
            )
            who = keys[0] if len(keys) == 1 else f"{who}, most for {keys[0]}"
            clauses.append(f"{verb} {what} for {who} ({moves[keys[0]]})")
    if not clauses:
        return f"{opening} the trials show no clear change in the {name} after the SDP."
    rest = f"; the change is unclear for {listing(unclear)}" if unclear else ""
    return f"{opening} the SDP {', and '.join(clauses)}{rest}."


def _effect_by_group(review: Review, values: xr.DataArray) -> str:
    groups = choice_axes(review)
    changes = review.average(stage_change(values), [x for x in review.axes if x not in groups])
    clauses = []
    for point in grid.points(changes, groups):
        ends = _sign(values) * changes.sel(point).sel(statistic=["lower", "upper"])
        if changes.sel(point).sel(statistic="count").any():
            better, worse = (int(side.all("statistic").sum()) for side in (ends < 0, ends > 0))
            clauses.append(f"better for {better} and worse for {worse} with {wording.cell(point)}")
    own = [str(dim) for dim in changes.dims if dim not in (*groups, "statistic")]
    kinds = count(len(grid.points(changes, own)), own[0] if len(own) == 1 else "case")
    name = review.long_name(str(values.name))
    return f"Of {kinds}, the SDP makes the {name} clearly {'; '.join(clauses)}."


def _ranking(review: Review, values: xr.DataArray) -> str:
    name, own = (
        review.long_name(str(values.name)),
        grid.label_dims(review.results, str(values.name)),
    )
    # Only the draws that every algorithm scored, so that the averages are over the same cells.
    scored = values.notnull()
    values = values.where((scored | ~scored.any([*review.axes, "trial"])).all(own))
    averages = within_range(review.average(values), values)
    ranked = [p for p in grid.points(values, own) if estimate_of(averages.sel(p)).notnull()]
    if len(ranked) < 2:
        return score_range(review, str(values.name))
    if float((values.max(own) - values.min(own)).max()) == 0:
        tied = listing(map(_joined, ranked))
        first = with_interval(averages.sel(ranked[0]))
        return f"{_over_cells(averages)} the {name} is {first}, on every draw alike for {tied}."
    sign = _sign(values)
    best, second, *others = sorted(ranked, key=lambda p: sign * averages.sel(p).values[0])
    lead = review.average(values.sel(second, drop=True) - values.sel(best, drop=True))
    clear = lead.values[1] > 0 or lead.values[2] < 0
    text = (
        f"{_over_cells(averages)} the {name} is {'lowest' if sign > 0 else 'highest'} for "
        f"{_joined(best)}, {with_interval(averages.sel(best))}; {_joined(second)} is next"
        f"{'' if clear else ' and not clearly worse'}, with a paired difference of "
        f"{with_interval(lead)}"
    )
    if others:
        text += f"; then {'come' if others[1:] else 'comes'} {listing(map(_joined, others))}, "
        text += f"{'the last ' if others[1:] else ''}at {with_interval(averages.sel(others[-1]))}"
    return text + "."


def _over_cells(averages: xr.DataArray) -> str:
    cells = averages.sel(statistic="count").max().item()
    return "In the one cell," if cells == 1 else f"Averaged over {count(cells, 'cell')},"


def _sign(values: xr.DataArray) -> int:
    """The factor that makes lower better."""
    return -1 if values.attrs.get("better") == "higher" else 1


def _joined(point: dict) -> str:
    return ", ".join(map(str, point.values()))


def _extreme(values: xr.DataArray, dims: list[str], end: str) -> dict:
    values = values.transpose(*dims)
    flat = (np.nanargmin if end == "min" else np.nanargmax)(values.values)
    index = np.unravel_index(flat, values.shape)
    return {dim: values[dim].values.tolist()[i] for dim, i in zip(dims, index, strict=True)}
