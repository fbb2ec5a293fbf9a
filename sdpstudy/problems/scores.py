"""How far an estimate is from the truth. Labels are non-negative integers."""

from collections.abc import Sequence

import numpy as np

from sdpstudy.model import Output

ARI = Output("ari", "adjusted Rand index", ("algorithm",), better="higher")
MISCLASSIFIED = Output("misclassified", "share of nodes misclassified", ("algorithm",), "lower")


def label_scores(truth: np.ndarray, found: Sequence[np.ndarray]) -> dict[str, list[float]]:
    """The values of `MISCLASSIFIED` and `ARI`, given each algorithm's labels."""
    return {
        "misclassified": [misclassified(truth, labels) for labels in found],
        "ari": [adjusted_rand_index(truth, labels) for labels in found],
    }


def contingency(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How many nodes have each true label (rows) and each estimated one (columns)."""
    rows, columns = int(truth.max()) + 1, int(labels.max()) + 1
    cells = truth.astype(np.intp) * columns + labels
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def error_rate(truth: np.ndarray, labels: np.ndarray) -> float:
    """The share of the n² entries at which the two membership matrices differ."""
    both, true, found = _pairs_together(truth, labels)
    return (true + found - 2 * both) / len(truth) ** 2


def adjusted_rand_index(truth: np.ndarray, labels: np.ndarray) -> float:
    """1 for the same partition, and 0 on average for an independent one."""
    both, true, found = _pairs_together(truth, labels)
    if both == true == found:
        return 1.0
    chance = true * found / (len(truth) * (len(truth) - 1))
    return (both - chance) / ((true + found) / 2 - chance)


def misclassified(truth: np.ndarray, labels: np.ndarray) -> float:
    """The share of nodes with the wrong label, under the best matching of labels."""
    from scipy.optimize import linear_sum_assignment

    table = contingency(truth, labels)
    matched = table[linear_sum_assignment(table, maximize=True)].sum()
    return float(len(truth) - matched) / len(truth)


def angle_mse(truth: np.ndarray, angles: np.ndarray) -> float:
    """4(1 - |mean exp(i(θ̂ - θ))|), which ignores a common rotation."""
    return max(0.0, 4 * (1 - float(abs(np.exp(1j * (angles - truth)).mean()))))


def vector_error(truth: np.ndarray, estimate: np.ndarray) -> float:
    """min ‖x̂ - zx‖ over |z| = 1, with x̂ scaled to the length of x."""
    estimate = estimate * (np.linalg.norm(truth) / np.linalg.norm(estimate))
    rotation = np.exp(1j * np.angle(np.vdot(truth, estimate)))
    return float(np.linalg.norm(estimate - rotation * truth))


def _pairs_together(truth: np.ndarray, labels: np.ndarray) -> tuple[int, int, int]:
    """Ordered pairs of distinct nodes joined by both partitions, by the first, by the second."""
    table, n = contingency(truth, labels), len(truth)
    cells, rows, columns = table.ravel(), table.sum(axis=1), table.sum(axis=0)
    return int(cells @ cells) - n, int(rows @ rows) - n, int(columns @ columns) - n
