import numpy as np
import pytest

from sdpstudy.problems import lanczos
from sdpstudy.streams import generator


def hermitian(n, dtype, seed):
    real, imaginary = generator(seed).standard_normal((2, n, n))
    matrix = real + 1j * imaginary if dtype == np.complex64 else real
    return (matrix + matrix.conj().T).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize("n", [1, 2, 5, 30, 200])
def test_ends_of_the_spectrum_match_lapack(n, dtype):
    for seed in range(8):
        matrix = hermitian(n, dtype, seed)
        values, vectors = np.linalg.eigh(matrix)
        norm = lanczos.operator_norm(matrix.dot, n, dtype)
        assert norm == pytest.approx(np.abs(values).max(), rel=2e-3)
        top = lanczos.top_eigenvector(matrix.dot, n, dtype)
        assert abs(np.vdot(top, vectors[:, -1])) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("level", [0, 3])
def test_one_repeated_eigenvalue(level):
    matrix = level * np.eye(20, dtype=np.float32)
    assert lanczos.operator_norm(matrix.dot, 20, np.float32) == pytest.approx(level)
    assert np.linalg.norm(lanczos.top_eigenvector(matrix.dot, 20, np.float32)) == pytest.approx(1)
