"""Proving a dense problem's rank-one optimum in single precision, which halves the proof's cost.

With a strong signal a few sweeps find the optimum xxᴴ, and nearly all the time goes to the
factorisation. The slack S is singular along v = x/‖x‖, so single precision cannot resolve it. But
S + μvvᴴ is far from singular. If that exceeds τI, so does S across v, and then

    S ⪰ min(0, vᴴSv - ‖Sv‖²/τ)·I.

Failure proves nothing, and leaves the usual proof to be tried.
"""

import numpy as np

from sdpstudy.compiled import kernel
from sdpstudy.sdp.certificate import Certificate, Dual, cholesky_margin
from sdpstudy.sdp.cholesky import cholesky
from sdpstudy.sdp.matrices import inner


def prove_rank_one(certificate: Certificate, column: np.ndarray, separation: float) -> bool:
    """Round `column` to unit entries, and close the certificate with it if that can be proved.

    `separation` is a guess at the slack's second eigenvalue. It only saves hopeless attempts.
    """
    cost, n = certificate.cost, len(column)
    assert isinstance(cost, np.ndarray)
    point = np.exp(1j * np.angle(column.astype(complex)))
    point = point if cost.dtype.kind == "c" else np.copysign(1, point.real)
    pull = cost @ point
    diagonal, v = (pull * point.conj()).real, point / np.sqrt(n)
    value, residual = diagonal.sum(), diagonal * v - pull / np.sqrt(n)
    shift = 0.9 * certificate.tol * max(value, certificate.cost_norm) / n
    blur = cholesky_margin(n, np.abs(diagonal).max() + certificate.cost_norm)  # in the residual
    room, mu = shift + inner(residual, v) - blur, Dual(diagonal, cost, value).slack_trace / n
    if min(room, mu) <= 0:
        return False
    tau = (np.linalg.norm(residual) + blur) ** 2 / room
    tau += cholesky_margin(n, (n + 1) * (mu + tau), np.float32)
    if tau > separation:
        return False
    lifted = np.empty((n, n), np.complex64 if cost.dtype.kind == "c" else np.float32)
    _lift(diagonal - tau, cost, v, 1 / mu, lifted)
    if cholesky(lifted) is None:
        return False
    certificate.factor, certificate.value = point[:, None], value
    certificate.bound = min(certificate.bound, value + n * shift)
    return certificate.closed


@kernel
def _lift(
    diagonal: np.ndarray, cost: np.ndarray, v: np.ndarray, scale: float, lifted: np.ndarray
) -> None:
    """Fill the triangle that `cholesky` reads with scale·(Diag(diagonal) - cost) + vvᴴ."""
    for i in range(len(v)):
        row, entries, partners = lifted[i, i:], cost[i, i:], v[i:]
        for j in range(len(row)):
            row[j] = v[i] * np.conj(partners[j]) - scale * entries[j]
        row[0] = abs(v[i]) ** 2 + scale * (diagonal[i] - cost[i, i].real)
