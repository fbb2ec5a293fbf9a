"""The symbols and terms of a report, for a reader who does not have the paper at hand."""

from sdpstudy.analysis.review import Review


def glossary(review: Review) -> list[str]:
    """The entries that this report needs."""
    terms = [
        "A cell is one combination of the parameters, and a trial one random draw in a cell.",
        f"Δ is the failure probability, here {review.failure_probability:g}: a statement at "
        "level Δ may fail on that share of the draws.",
    ]
    if review.has("excess_risk"):
        terms += [
            "The estimator Ẑ maximises ⟨A, Z⟩ over the constraint set, for the observed matrix A. "
            "The oracle Z* maximises ⟨E A, Z⟩, with the noise averaged out.",
            "The excess risk of Z is ⟨E A, Z* − Z⟩. Recovery is exact when Ẑ = Z*.",
        ]
    if review.has("fixed_point"):
        terms += [
            "r̂ is one draw's fixed point: the radius beyond which the noise ⟨A − E A, Z − Z*⟩ "
            "stays below r/2 for all Z of excess risk at most r. It bounds the excess risk of Ẑ.",
            "r*(Δ) is the 1 − Δ quantile of r̂.",
            "h(0), the global complexity, is the largest value of that noise over the whole set. "
            "The global bound 2h(0) is what the argument gives without localisation.",
        ]
    if len(review.verdict_summary):
        terms += [
            "A printed bound is as its source states it, and a derived one is worked out from the "
            "source's argument. A vacuous bound excludes no value that the quantity can take."
        ]
    if review.rates.law.size:
        terms += [
            "An exponential rate reads error ≤ prefactor · exp(−signal/C). The theory gives the "
            "signal and the prefactor from a cell's parameters; the constant C is fitted."
        ]
    return terms
