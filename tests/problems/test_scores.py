import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from sdpstudy.problems import scores
from sdpstudy.streams import generator


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_label_scores_match_their_definitions(pairs):
    truth, labels = np.array(pairs).T
    differing = (truth[:, None] == truth) != (labels[:, None] == labels)
    wrong = min(np.mean(np.array(p)[labels] != truth) for p in itertools.permutations(range(4)))
    assert scores.adjusted_rand_index(truth, labels) == pytest.approx(
        adjusted_rand_score(truth, labels)
    )
    assert scores.error_rate(truth, labels) == pytest.approx(differing.mean())
    assert scores.misclassified(truth, labels) == pytest.approx(wrong)


def test_rand_index_does_not_overflow():
    truth, labels = generator(0).integers(2, size=(2, 300_000))
    labels[:200_000] = truth[:200_000]
    assert scores.adjusted_rand_index(truth, labels) == pytest.approx(
        adjusted_rand_score(truth, labels)
    )


def test_angle_scores_are_minima_over_rotations():
    rng = generator(0)
    truth = rng.uniform(0, 7, 20)
    angles = truth + 2 + 0.5 * rng.standard_normal(20)
    x, found = np.exp(1j * truth), np.exp(1j * angles)
    least = min(np.linalg.norm(found - z * x) for z in np.exp(1j * np.linspace(0, 7, 5000)))
    assert scores.vector_error(x, 3 * found) == pytest.approx(least, rel=1e-4)
    # Rotation matrices are twice as far apart, squared, as the complex numbers.
    assert scores.angle_mse(truth, angles) == pytest.approx(2 * least**2 / 20, rel=1e-4)
