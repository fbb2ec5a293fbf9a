"""From a study's Dataset to estimates with intervals, verdicts, figures and the report."""

from sdpstudy.analysis.bounds import verdict_summary, verdicts
from sdpstudy.analysis.fixed_points import error_and_fixed_point
from sdpstudy.analysis.intervals import (
    grid_average,
    mean_interval,
    quantile_interval,
    rate_interval,
)
from sdpstudy.analysis.phases import transitions
from sdpstudy.analysis.rates import fit_rates
from sdpstudy.analysis.report import write_report
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.scores import compare, stage_differences, summarize, trial_counts
from sdpstudy.analysis.sentences import findings
from sdpstudy.analysis.tables import tidy

__all__ = [
    "Review",
    "compare",
    "error_and_fixed_point",
    "findings",
    "fit_rates",
    "grid_average",
    "mean_interval",
    "quantile_interval",
    "rate_interval",
    "stage_differences",
    "summarize",
    "tidy",
    "transitions",
    "trial_counts",
    "verdict_summary",
    "verdicts",
    "write_report",
]
