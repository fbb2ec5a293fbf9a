"""From a study's Dataset to estimates with intervals, verdicts, figures and the report."""

from importlib import import_module
from typing import Any

# Names load on first use, so that reading numbers does not wait for matplotlib.
_HOMES = {
    "mean_interval": "intervals",
    "rate_interval": "intervals",
    "quantile_interval": "intervals",
    "grid_average": "intervals",
    "trial_counts": "scores",
    "summarize": "scores",
    "stage_differences": "scores",
    "compare": "scores",
    "error_and_fixed_point": "fixed_points",
    "verdicts": "bounds",
    "verdict_summary": "bounds",
    "fit_rates": "rates",
    "transitions": "phases",
    "Review": "review",
    "findings": "sentences",
    "tidy": "tables",
    "write_report": "report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
