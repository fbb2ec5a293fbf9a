import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sdpstudy.problems import hyperplanes
from sdpstudy.streams import generator

pytestmark = pytest.mark.parametrize("form", [np.array, sparse.csr_array])
PETERSEN = nx.to_numpy_array(nx.petersen_graph())


def test_cut_weight_counts_the_edges_across(form):
    for sides in itertools.islice(itertools.product([-1, 1], repeat=10), 0, None, 37):
        side = [node for node in range(10) if sides[node] > 0]
        across = nx.cut_size(nx.petersen_graph(), side)
        assert hyperplanes.cut_weight(form(PETERSEN), np.array(sides)) == across


@pytest.mark.parametrize("batch_entries", [50, 2**22])
def test_enough_hyperplanes_find_the_largest_cut(form, batch_entries, monkeypatch):
    monkeypatch.setattr(hyperplanes, "BATCH_ENTRIES", batch_entries)
    sides = hyperplanes.best_hyperplane_cut(np.eye(10), form(PETERSEN), generator(0))
    assert hyperplanes.cut_weight(PETERSEN, sides) == 12


def test_expected_cut_is_the_mean_over_hyperplanes(form):
    rng = generator(0)
    factor = rng.standard_normal((10, 2))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    cuts = np.sign(factor @ rng.standard_normal((2, 100_000)))
    mean = np.mean(30 - np.sum(cuts * (PETERSEN @ cuts), axis=0)) / 4
    assert hyperplanes.expected_cut(form(PETERSEN), factor @ factor.T) == pytest.approx(mean, 0.005)
