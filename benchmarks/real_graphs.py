"""Quality, time and peak memory of `sdpstudy solve` on public graphs, and the speed of reading.

    SDPSTUDY_DATA=path/to/graphs python benchmarks/real_graphs.py [NAME ...]

Each case runs the command in a process of its own, with default settings and all cores. NAME picks
the cases whose name contains it, or is `reading`. docs/own-graphs.md lists the files.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

from sdpstudy import read_graph

BEST_KNOWN_CUTS = {
    "G1": 11624, "G11": 564, "G14": 3064, "G22": 13359,
    "G32": 1410, "G53": 3850, "G55": 10299, "G81": 14060,
}  # fmt: skip
BLOGS = "communities communities/polblogs.gml --largest-component --truth value"
CASES = {
    "Highland tribes": "signed signed/highlandtribes.txt",
    "451 stocks": "signed signed/adj_MR_yearly_2020.npz --clusters 10 "
    "--truth signed/labels_MR_yearly_2020.npy",
    "694 stocks": "signed signed/20201231_Corr.csv --clusters 10",
    "Bitcoin Alpha": "signed signed/soc-sign-bitcoinalpha.csv",
    "karate": "communities communities/karate.edges --truth communities/karate.clusters",
    "dolphins": "communities communities/dolphins.edges --truth communities/dolphins.clusters",
    "football": "communities communities/football.gml --clusters 12 --truth value",
    "political blogs": BLOGS,
    "political blogs, degree-corrected": f"{BLOGS} --degree-correction",
    "intel": "sync sync/intel.g2o",
    "MIT": "sync sync/MIT.g2o",
} | {name: f"maxcut gset/{name}.txt" for name in BEST_KNOWN_CUTS}


def run(arguments: list[str], folder: Path) -> tuple[dict, float, float]:
    """The command's summary, its wall time in seconds, and its peak resident memory in bytes."""
    command = [sys.executable, "-m", "sdpstudy", "solve", *arguments, "--json"]
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            log.seek(0)
            sys.exit(log.read())
    return json.loads(output), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def quality(name: str, summary: dict, folder: Path) -> str:
    if "errors" in summary:
        return f"{summary['errors']} misclassified, ARI {summary['ari']:.2f}"
    if "cut" in summary:
        cut, rounded = (1 - summary[key] / BEST_KNOWN_CUTS[name] for key in ("cut", "rounded_cut"))
        return (
            f"cut {summary['cut']:,.0f}, {cut:.2%} below the best known ({rounded:.1%} unpolished)"
        )
    if "violated_edges" in summary:
        return f"{summary['clusters']} clusters, {summary['violated_edges']:,} edges violated"
    with tempfile.TemporaryDirectory() as scratch:
        angles = f"{scratch}/angles.csv"
        run([*CASES[name].split(), "--output", angles], folder)
        tight = run([*CASES[name].split(), "--tol", "1e-9", "--truth", angles], folder)[0]
    return (
        f"residual {summary['rms_residual']:.4f} rad; "
        f"tol 1e-9 moves the angles by {tight['rms_error']:.0e} rad rms"
    )


def solve_cases(names: list[str], folder: Path) -> None:
    # Fill numba's cache, so that no case pays for compiling.
    for name in ("Highland tribes", "karate", "MIT", "G14"):
        run(CASES[name].split(), folder)
    print("| graph | nodes | edges | result | gap | solve (s) | command (s) | peak (MB) |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    for name in names:
        summary, seconds, peak = run(CASES[name].split(), folder)
        gap = f"{summary['gap']:.0e}" + ("" if summary["certified"] else ", not certified")
        print(
            f"| {name} | {summary['nodes']:,} | {summary['edges']:,} "
            f"| {quality(name, summary, folder)} | {gap} "
            f"| {summary['seconds']:.2f} | {seconds:.1f} | {peak / 1e6:,.0f} |",
            flush=True,
        )


def read_a_million_edges() -> None:
    rng = np.random.default_rng(0)
    nodes, edges = 200_000, 1_000_000
    frame = pd.DataFrame(rng.integers(nodes, size=(edges, 2)), columns=["source", "target"])
    frame["weight"] = rng.normal(size=edges).round(6)
    named = frame.assign(**{end: "user" + frame[end].astype(str) for end in ("source", "target")})
    matrix = sparse.coo_array((frame.weight, (frame.source, frame.target)), (nodes, nodes))
    square = rng.normal(size=(1415, 1415))
    writers = {
        "numbered nodes, CSV": lambda path: frame.to_csv(path, index=False),
        "semicolons and decimal commas": lambda path: frame.to_csv(
            path, index=False, sep=";", decimal=","
        ),
        "named nodes, CSV": lambda path: named.to_csv(path, index=False),
        "labelled square matrix": pd.DataFrame(square + square.T).round(4).to_csv,
        "Matrix Market": lambda path: scipy.io.mmwrite(path, matrix),
    }
    print("\n| a million edges as | read (s) |\n|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, write in writers.items():
            path = Path(scratch, "graph.mtx" if name == "Matrix Market" else "graph.csv")
            write(path)
            began = time.perf_counter()
            read_graph(path)
            print(f"| {name} | {time.perf_counter() - began:.2f} |", flush=True)


if __name__ == "__main__":
    wanted = [word.casefold() for word in sys.argv[1:]] or ["", "reading"]
    if chosen := [name for name in CASES if any(word in name.casefold() for word in wanted)]:
        if "SDPSTUDY_DATA" not in os.environ:
            sys.exit("Set SDPSTUDY_DATA to the folder of public graphs.")
        solve_cases(chosen, Path(os.environ["SDPSTUDY_DATA"]))
    elif "reading" not in wanted:
        sys.exit(f"Choose from: reading, {', '.join(CASES)}.")
    if "reading" in wanted:
        read_a_million_edges()
