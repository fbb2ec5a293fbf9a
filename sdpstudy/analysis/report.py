"""A study's report: its findings, figures, tables and methods, on one page beside the store."""

import gc
import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from sdpstudy.analysis import bounds, wording
from sdpstudy.analysis.glossary import glossary
from sdpstudy.analysis.intervals import trials_for_quantile
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.sentences import review_findings, trial_counts
from sdpstudy.analysis.tables import all_tables
from sdpstudy.analysis.wording import count, label, listing, number
from sdpstudy.model import Model


@contextmanager
def _without_collection() -> Iterator[None]:
    """Figures are many small objects that all stay alive: scanning them took 30% of a report."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def write_report(
    results: xr.Dataset,
    store_path: str | os.PathLike,
    failure_probability: float = 0.1,
    model: type[Model] | None = None,
) -> Path:
    """Write NAME-report.html beside NAME.zarr, and its figures and tables into NAME-report/.

    Without the model's class the name is NAME-partial-report, so that a full report is kept.
    """
    from sdpstudy.analysis.figures import all_figures
    from sdpstudy.analysis.page import Section, write_page

    review = Review(results, failure_probability, model)
    store = Path(store_path).expanduser()
    store = store.resolve() if store.name in ("", "..") else store
    ending = "-report.html" if review.model else "-partial-report.html"
    path = store.with_name(store.name.removesuffix(".zarr") + ending)
    lead = [results.attrs.get("description"), _design(review), trial_counts(review)]
    points = [*review_findings(review)[:-1], *getattr(review.model, "notes", ())]
    sections = [
        Section(
            "Findings", ["Brackets hold 95% intervals. Symbols are explained at the end."], points
        ),
        Section("Figures", figures=all_figures(review)),
        Section("Tables", tables=all_tables(review)),
        Section("Methods", methods(review)),
        Section("Symbols and terms", points=glossary(review)),
    ]
    return write_page(path, results.attrs["study"], list(filter(None, lead)), sections)


def methods(review: Review) -> list[str]:
    """Paragraphs on the design, the computation and the statistics, as a paper would give them."""
    results, config = review.results, review.attribute("config")
    design = [
        _design(review),
        f"Each cell has up to {count(results.sizes['trial'], 'independent trial')}, from the root "
        f"seed {config.get('seed')}",
        trial_counts(review),
    ]
    if review.has("gap") and review.has("certified"):
        solver = config.get("solver", {})
        largest = number(results.gap.max().item(), 2)
        tolerance = f"{solver['tol']:g}" if solver.get("tol") else "the constraint set's default"
        design += [
            f"The solver is {solver.get('name', 'auto')}, and its tolerance on the relative "
            f"duality gap is {tolerance}; the largest gap was {largest}, and "
            f"{int(results.certified.sum()):,} of {count(results.gap.count(), 'solve')} were "
            "certified. Trials that did not converge enter the estimates"
        ]
    versions = [f"{name} {version}" for name, version in review.attribute("versions").items()]
    design += [f"Versions: {', '.join(versions)}"] if versions else []
    return [
        *_description(review.model),
        " ".join(map(wording.sentence, design)),
        _statistics(review),
    ]


def _design(review: Review) -> str:
    text = f"The model is {review.results.attrs['model_name']}"
    if fixed := {name: value for name, value in review.cells.fixed.items() if value is not None}:
        text += f", with {wording.cell(fixed)}"
    if review.axes:
        ranges = [
            f"{wording.symbol(x)} ({_values(values)})" for x, values in review.cells.axes.items()
        ]
        text += (
            f". The grid has {count(review.counts.finished.size, 'cell')}, over {listing(ranges)}"
        )
    return text + "."


def _description(model: type[Model] | None) -> list[str]:
    """The paragraphs of the model's docstring, unless it is the signature that dataclass writes."""
    if not model or not model.__doc__ or model.__doc__.startswith(f"{model.__name__}("):
        return []
    return inspect.cleandoc(model.__doc__).replace("`", "").split("\n\n")


def _values(values: list) -> str:
    if len(values) > 12:
        return f"{len(values)} values from {label(values[0])} to {label(values[-1])}"
    return ", ".join(map(label, values))


def _statistics(review: Review) -> str:
    delta = review.failure_probability
    text = [
        "Intervals are 95% intervals for Monte Carlo error, each on its own: Student's for means "
        "and paired differences, and Wilson's for rates. A mean whose trials all agree has an "
        "interval of no width, which says only that other values are rare."
    ]
    if review.has("excess_risk") or len(review.verdict_summary):
        text += [
            f"Quantiles are at level 1 − Δ, with Δ = {delta:g}. Each is an order statistic with "
            "the exact binomial interval, whose upper end needs "
            f"{trials_for_quantile(1 - delta)} trials."
        ]
    if "r_star" in review.fixed_points:
        text += [
            "r*(Δ) is the quantile of each draw's fixed point r̂, taken from the upper end of its "
            "bracket; the lower end of its interval comes from the lower end. A ratio of two "
            "quantiles has the interval that their two intervals imply, which covers at least 90%."
        ]
    if len(review.verdict_summary):
        text += [
            "A bound is violated when the draws that pass it by more than solver error are too "
            "many for its stated probability, by an exact binomial test at level "
            f"{bounds.SIGNIFICANCE:g} with Holm's correction over its cells. It is vacuous when it "
            "lies beyond every value that the quantity can take."
        ]
    if "transition" in review.transitions:
        text += [
            "A transition is where the isotonic fit of a rate crosses one half, or 1 − Δ for "
            "r̂ = 0, interpolated on the logit scale, with a Bayesian bootstrap interval."
        ]
    if review.rates.law.size:
        text += [
            "Rates are fitted by least squares on the log of the mean error, each cell weighted by "
            "its trials with any error, and the interval comes from a bootstrap over trials."
        ]
    return " ".join(text)
