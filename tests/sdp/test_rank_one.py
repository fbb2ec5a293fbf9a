"""The single-precision proof, against slack matrices whose spectrum is planted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdpstudy import UnitDiagonal, solve
from sdpstudy.sdp.axes import gaussian
from sdpstudy.sdp.certificate import Certificate
from sdpstudy.sdp.rank_one import prove_rank_one


def planted(n, second, dtype, seed=0):
    """A cost I - S, where S has the eigenvalue 0 at a point, `second` once, and otherwise 1."""
    columns = gaussian(np.random.default_rng(seed), (n, 2), np.dtype(dtype))
    columns[:, 0] /= abs(columns[:, 0])
    basis, _ = np.linalg.qr(columns)
    cost = (basis * [1, 1 - second]) @ basis.conj().T
    return (cost + cost.conj().T) / 2, columns[:, 0]


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_a_separated_optimum_is_proved(dtype, scale):
    cost, point = planted(300, 0.1, dtype)
    certificate = Certificate(scale * cost, UnitDiagonal(), 1e-6)
    assert prove_rank_one(certificate, point, np.inf)
    assert certificate.value == pytest.approx(300 * scale, rel=1e-12)
    assert 300 * scale <= certificate.bound


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("second", [-0.1, -1e-5, -1e-9, 0])
def test_a_saddle_is_refused_however_shallow(dtype, second):
    cost, point = planted(300, second, dtype)
    certificate = Certificate(cost, UnitDiagonal(), 1e-10)
    assert not prove_rank_one(certificate, point, np.inf)
    assert (certificate.value, certificate.bound) == (-np.inf, np.inf)


@given(st.integers(2, 40), st.floats(0.001, 1), st.floats(-6, 0), st.integers(0, 1000))
def test_a_bound_from_a_rough_point_is_never_below_the_optimum(n, second, roughness, seed):
    cost, point = planted(n, second, complex, seed)
    twist = 10**roughness * np.random.default_rng(seed + 1).standard_normal(n)
    certificate = Certificate(cost, UnitDiagonal(), 1e-4)
    prove_rank_one(certificate, point * np.exp(1j * twist), np.inf)
    assert certificate.value - 1e-12 <= n <= certificate.bound


@pytest.mark.parametrize("dtype", [float, complex])
def test_solve_returns_a_single_column_for_a_strong_signal(dtype):
    cost, point = planted(100, 0.9, dtype)
    solution = solve(cost, UnitDiagonal())
    assert solution.certified
    assert solution.factor.shape == (100, 1)
    np.testing.assert_allclose(solution.Z, np.outer(point, point.conj()), atol=1e-3)
