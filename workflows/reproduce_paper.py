"""Run every experiment of Chrétien, Cucuringu, Lecué and Neirac (JMLR 22, 2021), onto one page.

    python workflows/reproduce_paper.py --g53 G53.txt
    python workflows/reproduce_paper.py --only maxcut --only g53 cluster=slurm cluster.workers=64
    python workflows/reproduce_paper.py --only ssbm grid.delta=0.1,0.5,1 trials=3

Overrides go to every study. Running it again computes only what is missing, and the page shows
every store in the folder.
"""

import argparse
import dataclasses
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sdpstudy
from sdpstudy import analysis
from sdpstudy.analysis import figures
from sdpstudy.analysis.page import Section, write_page
from sdpstudy.analysis.tables import Table
from sdpstudy.cli.main import main as command_line

PUBLISHED_TRIALS = 20
# How finely a colour scale can be read, in each metric's own units.
READING_ERROR = {"error_rate": 0.003, "ari": 0.01, "log_mse": 0.03}


def mse_maps(review):
    return [figures.score_maps(review, "mse", log=True) or figures.score_curves(review, "mse")]


@dataclasses.dataclass(frozen=True)
class Experiment:
    title: str
    arguments: str
    plates: object
    noise: str = "eta"
    density: str = "delta"


EXPERIMENTS = {
    "ssbm": Experiment(
        "Signed clustering",
        "+study=ssbm_paper",
        lambda review: [figures.before_and_after(review), figures.effect_of_sdp(review)],
    ),
    "maxcut": Experiment(
        "MAX-CUT on a perturbed bipartite graph",
        "+study=maxcut_paper",
        lambda review: [figures.score_figure(review, name) for name in ("ari", "solve_seconds")],
    ),
    "g53": Experiment(
        "MAX-CUT on G53",
        "+study=maxcut_graph grid.delta=range(0.1,1.05,0.1) trials=20 fixed_point=false",
        lambda review: [figures.score_curves(review, "cut")],
    ),
    "sync_additive": Experiment(
        "Synchronization with Gaussian noise", "+study=sync_additive_paper", mse_maps, "sigma", "p"
    ),
    "sync_outlier": Experiment(
        "Synchronization with outliers", "+study=sync_outlier_paper", mse_maps, "gamma", "p"
    ),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="such as trials=3 or cluster=slurm")
    parser.add_argument("--g53", type=Path, metavar="PATH", help="the Gset graph G53")
    parser.add_argument("--only", action="append", choices=EXPERIMENTS, help="may be repeated")
    parser.add_argument("--folder", type=Path, default=Path("results/paper"))
    parser.add_argument(
        "--published",
        type=Path,
        metavar="CSV",
        help="means to compare with: figure,method,stage,noise,density,metric,value",
    )
    arguments = parser.parse_intermixed_args()
    for path in (arguments.g53, arguments.published):
        if path and not path.is_file():
            parser.error(f"there is no file {path}")
    published = pd.read_csv(arguments.published) if arguments.published else None

    for name in arguments.only or EXPERIMENTS:
        words = shlex.split(EXPERIMENTS[name].arguments)
        if name == "g53" and not arguments.g53:
            print("Skipping G53, which is not ours to ship. Name it with --g53 PATH.\n")
            continue
        if name == "g53":
            words.append(f'model.path="{arguments.g53.resolve()}"')
        store = f'store="{arguments.folder / name}.zarr"'
        if status := command_line([*words, store, "report=false", *arguments.overrides]):
            print("To resume the reproduction, run this script again.", file=sys.stderr)
            return status
        print()

    sections = [section(name, arguments.folder, published) for name in EXPERIMENTS]
    lead = ["The paper's experiments, run again with certified solves."]
    page = write_page(arguments.folder / "paper.html", "Reproduction", lead, sections)
    print(f"Page: {page}")
    return 0


def section(name, folder, published):
    experiment, store = EXPERIMENTS[name], folder / f"{name}.zarr"
    if not store.exists():
        remedy = " Name the graph with --g53 PATH." * (name == "g53")
        return Section(experiment.title, [f"Skipped.{remedy}"])
    results = sdpstudy.open_results(store)
    plates = [
        dataclasses.replace(plate, name=f"{name}_{plate.name}")
        for plate in experiment.plates(analysis.Review(results))
        if plate
    ]
    done, certified = int(results.certified.count()), int(results.certified.sum())
    points = [f"{done} trials, of which {certified} are certified.", *analysis.findings(results)]
    tables = []
    if published is not None and len(frame := compare(results, name, published)):
        far = int(np.sum(frame.standard_errors.abs() > 3))
        verdict = f"{far} of {len(frame)} published means are over 3 standard errors from ours."
        print(f"{experiment.title}: {verdict}")
        points.insert(1, verdict)
        caption = "Published means and ours. The error covers both runs and the reading of colours."
        tables = [Table(f"{name}_comparison", caption, frame, keys=["noise", "density"])]
    return Section(experiment.title, points=points, figures=plates, tables=tables)


def compare(results, name, published):
    """A row for each published mean whose cell was run, furthest first."""
    experiment, trials, rows = EXPERIMENTS[name], analysis.tidy(results), []
    keys = {"algorithm": "method", experiment.noise: "noise", experiment.density: "density"}
    keys |= {"stage": "stage"} if "stage" in trials else {}
    trials = trials.rename(columns=keys)
    for _, row in published[published.figure == name].iterrows():
        cell = trials[(trials[list(keys.values())] == row[list(keys.values())]).all(axis=1)]
        values = cell[row.metric.removeprefix("log_")].dropna()
        if len(values) < 2:
            continue
        ours, spread = values.mean(), values.std() * np.sqrt(1 / len(values) + 1 / PUBLISHED_TRIALS)
        if row.metric.startswith("log_"):
            ours, spread = np.log(ours), spread / ours
        distance = (ours - row.value) / np.hypot(spread, READING_ERROR[row.metric])
        known = row[[*keys.values(), "metric"]].to_dict()
        rows.append(known | {"published": row.value, "ours": ours, "standard_errors": distance})
    return pd.DataFrame(sorted(rows, key=lambda row: -abs(row["standard_errors"])))


if __name__ == "__main__":
    sys.exit(main())
