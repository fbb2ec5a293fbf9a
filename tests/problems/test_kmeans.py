import numpy as np
import pytest
from sklearn.cluster import KMeans

from sdpstudy.problems.kmeans import kmeans
from sdpstudy.problems.scores import adjusted_rand_index
from sdpstudy.streams import generator


def inertia(points, labels):
    return sum(
        ((points[labels == c] - points[labels == c].mean(0)) ** 2).sum() for c in set(labels)
    )


def blobs(seed, k, spread):
    rng = generator(seed)
    truth = rng.integers(k, size=200)
    return np.eye(k)[truth] + spread * rng.standard_normal((200, k)), truth


@pytest.mark.parametrize(("k", "spread"), [(2, 0.6), (5, 0.3), (5, 2.0), (12, 0.2)])
def test_as_good_as_scikit_learn(k, spread):
    ratios = []
    for seed in range(6):
        points, _ = blobs(seed, k, spread)
        theirs = KMeans(k, n_init=10, random_state=seed).fit(points).inertia_
        ratios.append(inertia(points, kmeans(points, k, generator(seed))) / theirs)
    assert np.mean(ratios) < 1.01


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_separated_clusters_are_found_at_any_scale(scale):
    points, truth = blobs(0, 7, 0.05)
    assert adjusted_rand_index(truth, kmeans(scale * points, 7, generator(0))) == 1


def test_every_point_is_nearest_its_own_centre():
    points, _ = blobs(0, 5, 1.0)
    labels = kmeans(points, 5, generator(0))
    centres = np.array([points[labels == c].mean(0) for c in range(5)])
    assert (np.linalg.norm(points[:, None] - centres, axis=2).argmin(1) == labels).all()


@pytest.mark.parametrize("distinct", [1, 2, 4])
def test_few_distinct_points_keep_their_groups(distinct):
    truth = np.arange(12) % distinct
    assert adjusted_rand_index(truth, kmeans(np.eye(4)[truth], 4, generator(0))) == 1
