"""The figures. Each takes a `Review` and returns a `Plate`, or None if it does not apply."""

from sdpstudy.analysis.figures.canvas import Plate
from sdpstudy.analysis.figures.fixed_points import error_against_fixed_point, localized_complexity
from sdpstudy.analysis.figures.scores import (
    estimator_errors,
    missing_trials,
    phase_diagram,
    score_curves,
    score_figure,
    score_maps,
)
from sdpstudy.analysis.figures.stages import before_and_after, effect_of_sdp
from sdpstudy.analysis.figures.theory import bound_curves, bound_looseness, exponential_rates
from sdpstudy.analysis.review import Review

__all__ = [
    "Plate",
    "all_figures",
    "before_and_after",
    "bound_curves",
    "bound_looseness",
    "effect_of_sdp",
    "error_against_fixed_point",
    "estimator_errors",
    "exponential_rates",
    "localized_complexity",
    "missing_trials",
    "phase_diagram",
    "score_curves",
    "score_figure",
    "score_maps",
]


def all_figures(review: Review) -> list[Plate]:
    """The figures of a report, the headline's first."""
    plates = [before_and_after(review), effect_of_sdp(review)]
    if not any(plates):
        plates = [score_figure(review, review.headline)]
    others = [name for name in review.scores if name != review.headline]
    plates += [
        error_against_fixed_point(review),
        phase_diagram(review),
        bound_curves(review),
        bound_looseness(review),
        exponential_rates(review),
        *(score_figure(review, name) for name in others),
        estimator_errors(review),
        missing_trials(review),
    ]
    return list({plate.name: plate for plate in plates if plate}.values())
