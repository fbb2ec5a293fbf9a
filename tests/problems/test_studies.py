import math

import pytest

from sdpstudy.study.catalog import choices
from sdpstudy.study.config import load_study


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("ssbm", "exact_recovery"),
        ("ssbm_skewed", "exact_recovery"),
        ("ssbm_rate", "exact_recovery"),
        ("sbm", "exact_recovery"),
        ("sbm_rate", "exact_recovery"),
        ("sbm_sparse", "detection"),
        ("concentration", "detection"),
        ("sync", "detection"),
        ("sync_additive", "detection"),
        ("sync_outlier", "detection"),
        ("maxcut", "detection"),
    ],
)
def test_the_transition_runs_through_the_grid(name, event):
    cells = load_study([f"+study={name}"]).cells()
    easy = [t.margin > 0 for cell in cells for t in cell.thresholds() if t.event == event]
    assert 0.2 <= sum(easy) / len(easy) <= 0.8


@pytest.mark.parametrize("name", choices("study"))
def test_every_cell_is_possible(name):
    study = load_study([f"+study={name}"])
    assert len(list(study.cells())) == math.prod(map(len, study.grid.axes.values()))
    assert study.config.trials == (20 if name.endswith("_paper") else 40)
    assert study.options.fixed_point == (name in ("ssbm", "sbm", "sync", "maxcut_graph"))
