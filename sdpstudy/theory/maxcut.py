"""Bounds and thresholds for MAX-CUT on a masked graph (section 4.3 of the paper).

Each edge of A⁰ is kept with probability δ, and SDP(G) = ¼<A⁰, J - Z*>. What the bounds need of the
graph is read from the draws, so a report does not need the graph's file.
"""

import math

import numpy as np

from sdpstudy.theory import general
from sdpstudy.theory.general import Draws, margin
from sdpstudy.theory.statements import Bound, Threshold

GOEMANS_WILLIAMSON = 0.878


def rounding_bounds(draws: Draws, failure_probability: float) -> list[Bound]:
    """Theorem 7: SDP(G) ≥ expected cut ≥ .878·(SDP(G) - r*(Δ)/4), with probability 1 - Δ.

    With E(Ẑ) for r*(Δ) it holds on every draw. Both assume that no weight is negative.
    """
    relaxation = draws["sdp_value"]
    unmet = "no negative weight" if np.min(draws["smallest_weight"]) < 0 else None
    bounds = [
        Bound(
            "expected cut ≤ SDP(G)",
            "expected_cut",
            relaxation,
            0,
            "Theorem 7",
            "printed",
            algorithm="sdp",
            slack=_oracle_error(draws),
        ),
        _cut_bound(draws, "E", draws["excess_risk"], 0, "sharpens Theorem 7", unmet),
    ]
    if "fixed_point" in draws and np.isfinite(draws["fixed_point"]).any():
        measured = np.nanquantile(
            draws["fixed_point"], 1 - failure_probability, method="inverted_cdf"
        )
        bounds.append(
            _cut_bound(draws, "measured r*", measured, failure_probability, "Theorem 7", unmet)
        )
    return bounds


def printed_bounds(draws: Draws, delta: float) -> list[Bound]:
    """Theorem 8, E(Ẑ) ≤ r*(4⁻ⁿ) ≤ `printed_radius`, and the cut that eq. (32) draws from it.

    They have probability 1 - 4⁻ⁿ, and assume ½ < δ < 1 and weights of 0 or 1. Eq. (32) counts as
    vacuous unless it promises more than SDP(G)/2, which is the paper's own test.
    """
    n = int(np.max(draws["nodes"]))
    radius, failure = printed_radius(n, delta), 4.0**-n
    unmet = None if 0.5 < delta < 1 else "1/2 < δ < 1"
    within_0_and_1 = draws["smallest_weight"].min() >= 0 and draws["largest_weight"].max() <= 1
    if not (within_0_and_1 and np.allclose(draws["squared_weight"], draws["absolute_weight"])):
        unmet = "weights of 0 or 1"
    risk, fixed_point = _extremes(draws, delta)
    return [
        *(
            Bound(name, quantity, radius, failure, "Theorem 8", "printed", extreme=top, unmet=unmet)
            for name, quantity, top in (
                ("printed bound on r*", "fixed_point", fixed_point),
                ("printed bound on E", "excess_risk", risk),
            )
        ),
        _cut_bound(draws, "Theorem 8", radius, failure, "eq. (32)", unmet, draws["sdp_value"] / 2),
    ]


def printed_radius(n: int, delta: float) -> float:
    """2n·√(2·log 4·(1-δ)(n-1)/δ) + 8n·log(4)/3. The factor 4K_G of the global bound is absent."""
    log4 = math.log(4)
    return 2 * n * math.sqrt(2 * log4 * (1 - delta) * (n - 1) / delta) + 8 * n * log4 / 3


def global_bounds(draws: Draws, delta: float, failure_probability: float) -> list[Bound]:
    """The global bound, given the graph. It is Theorem 8, re-derived for any δ and any weights."""
    risk, fixed_point = _extremes(draws, delta)
    return general.global_bounds(
        draws,
        int(np.max(draws["nodes"])),
        float(np.max(draws["squared_weight"])) * (1 - delta) / delta,
        _largest_noise(draws, delta),
        failure_probability,
        largest_risk=risk,
        largest_fixed_point=fixed_point,
    )


def detection_threshold(n: int, eta: float, delta: float) -> Threshold:
    """n(p-q)² > 2(p(1-p) + q(1-q)), as the masked graph has two blocks with p = δ and q = δη."""
    p, q = delta, delta * eta
    where = margin(n * (p - q) ** 2, 2 * (p * (1 - p) + q * (1 - q)))
    return Threshold("detection", "detection", where, "derived")


def beats_random_cut(n: int, relaxation: float, delta: float) -> Threshold:
    """Where eq. (32) promises more than a random cut: .378·SDP(G) > .878·radius/4, and δ > ½."""
    loss = GOEMANS_WILLIAMSON * printed_radius(n, delta) / 4
    where = min(margin((GOEMANS_WILLIAMSON - 0.5) * relaxation, loss), margin(delta, 0.5))
    return Threshold("eq. (32) beats a random cut", "other", where, "eq. (32)")


def _cut_bound(
    draws: Draws,
    through: str,
    radius: float | np.ndarray,
    failure_probability: float,
    source: str,
    unmet: str | None,
    extreme: float | np.ndarray = 0.0,
) -> Bound:
    return Bound(
        f"expected cut, from {through}",
        "expected_cut",
        GOEMANS_WILLIAMSON * (draws["sdp_value"] - radius / 4),
        failure_probability,
        source,
        "derived" if through == "E" else "printed",
        side="lower",
        algorithm="sdp",
        extreme=extreme,
        unmet=unmet,
        slack=_oracle_error(draws),
    )


def _oracle_error(draws: Draws) -> np.ndarray:
    """Z* is itself a solve, with a relative gap of at most 1e-6."""
    return 1e-6 * draws["absolute_weight"]


def _largest_noise(draws: Draws, delta: float) -> float:
    weight = max(np.max(draws["largest_weight"]), -np.min(draws["smallest_weight"]))
    return float(weight) * max(1, (1 - delta) / delta) if delta < 1 else 0.0


def _extremes(draws: Draws, delta: float) -> tuple[float, float]:
    """The most that E and r̂ can be. With no negative weight, Z = J has the largest excess risk."""
    weight = float(np.max(draws["absolute_weight"]))
    negative = np.min(draws["smallest_weight"]) < 0
    risk = 2 * weight if negative else 4 * float(np.max(draws["sdp_value"]))
    return risk, 4 * weight * max(1, (1 - delta) / delta)
