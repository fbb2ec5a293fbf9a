"""Does solver error show in the statistics? Rerun trials at a hundredth of the default tolerance.

The rule: no cell's mean excess risk, matrix error or MSE moves by more than 1% or a tenth of its
standard error, whichever is larger, and no trial's `exact_recovery` changes. Cells whose optimum is
not unique are exempt, so the subgrids cross each transition where every node has edges.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from sdpstudy.model import Options
from sdpstudy.study.config import load_study

SUBGRIDS = {
    "ssbm": ["grid.delta=0.6", "grid.eta=0.1,0.15,0.2,0.25,0.3,0.4"],
    "sbm": ["grid.n=100", "grid.b=2", "grid.a=4,6,8,10"],
    "sbm_sparse": ["grid.n=200", "grid.b=3", "grid.a=6,8,12"],
    "sync": ["grid.p=0.6", "grid.sigma=0.25,1.5,2,2.25,2.5"],
    "sync_additive": ["grid.p=0.5", "grid.sigma=6,8,12,16,20"],
    "sync_outlier": ["grid.p=0.5", "grid.gamma=0.8,0.86,0.9,0.94"],
    "maxcut": ["grid.delta=0.5", "grid.eta=0.7,0.75,0.8,0.85,0.9"],
    "maxcut_graph": ["grid.delta=0.1,0.15,0.2,0.3,0.5"],
}
QUANTITIES = ("excess_risk", "l1_error", "frobenius_error", "mse")


def compare(model, trials):
    """The largest move as a share of what is allowed, and counts of flips and of stalled solves."""
    tight = Options(tol=model.sample(model.streams(0, 0)).constraint.default_tol / 100)
    usual, tighter = (
        [model.trial(model.streams(0, trial), options) for trial in range(trials)]
        for options in (Options(), tight)
    )

    def values(records, name):
        return np.array([record.values[name] for record in records], float)

    moves = []
    for name in set(QUANTITIES) & set(usual[0].values):
        before, after = values(usual, name), values(tighter, name)
        error = after.std(axis=0, ddof=1) / np.sqrt(trials)
        allowed = np.maximum(0.01 * abs(after.mean(axis=0)), 0.1 * error)
        moves.append((np.max(abs((before - after).mean(axis=0)) / (allowed + 1e-300)), name))
    flips = np.sum(values(usual, "exact_recovery") != values(tighter, "exact_recovery"))
    return *max(moves), flips, sum(not record.converged for record in tighter)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(SUBGRIDS))
    parser.add_argument("--trials", type=int, default=40)
    arguments = parser.parse_args()
    print("| study | cell | largest move / allowed | in | recoveries changed | stalled |")
    print("|---|---|--:|---|--:|--:|")
    for study in arguments.studies:
        for model in load_study([f"+study={study}", *SUBGRIDS[study]]).cells():
            move, name, flips, stalled = compare(model, arguments.trials)
            cell = " ".join(f"{key}={value}" for key, value in model.draw_parameters().items())
            print(f"| {study} | {cell} | {move:.2f} | {name} | {flips} | {stalled} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
