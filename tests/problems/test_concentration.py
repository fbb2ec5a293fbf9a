import numpy as np
import pytest

from sdpstudy.model import Options
from sdpstudy.problems import community_spectral
from sdpstudy.problems.concentration import Concentration
from sdpstudy.problems.scores import vector_error


def normalised(matrix):
    degrees = matrix.sum(1)
    scales = np.where(degrees > 0, 1 / np.sqrt(np.maximum(degrees, 1e-300)), 0)
    return scales[:, None] * matrix * scales


@pytest.mark.parametrize("degree", [2, 8, 60])
def test_operators_match_dense_matrices(degree):
    model = Concentration(n=200, degree=degree)
    record = model.trial(model.streams(0, 0), Options())
    A, labels = record.details["graph"].toarray().astype(float), record.details["labels"]
    EA = np.where(labels[:, None] == labels, model.p, model.q) * (1 - np.eye(200))
    assert EA.sum(1) == pytest.approx(degree)
    limit = 2 * degree / np.maximum(A.sum(1), 1e-9)
    pairs = [
        (A, EA, degree**-0.5),
        (A * np.minimum(1, np.minimum.outer(limit, limit)), EA, degree**-0.5),
        (normalised(A), normalised(EA), degree**0.5),
        (normalised(A + A.mean()), normalised(EA + A.mean()), degree**0.5),
    ]
    for column, (observed, expected, scale) in enumerate(pairs):
        found = {name: values[column] for name, values in record.values.items()}
        norm, population = np.linalg.norm(observed - expected, 2), np.linalg.eigh(expected)
        gap = np.diff(population.eigenvalues[-3:]).min()
        assert found["deviation"] == pytest.approx(norm * scale, rel=3e-3)
        assert found["davis_kahan"] == pytest.approx(2**1.5 * norm / gap, rel=3e-3)
        values, vectors = np.linalg.eigh(observed)
        if np.diff(values[-3:]).min() > 1e-6:
            error = vector_error(population.eigenvectors[:, -2], vectors[:, -2])
            assert found["eigenvector_error"] == pytest.approx(error, abs=5e-3)
            dense = community_spectral.embedding(A, 2, model.algorithms[column], degree)
            assert vector_error(vectors[:, -2], dense[:, 1]) < 1e-3


def test_regularisation_rescues_the_laplacian_of_a_sparse_graph():
    model = Concentration(n=5000, degree=5, ratio=0.1)
    errors = model.trial(model.streams(0, 0), Options()).values["misclassified"]
    errors = dict(zip(model.algorithms, errors, strict=True))
    assert errors["laplacian"] > 0.4
    assert errors["laplacian_regularised"] < 0.1
