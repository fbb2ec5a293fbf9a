"""Run the built-in studies through the command: wall time, and the share of certified trials.

The solves' share is of the CPU time of the whole command, with start-up, the store and the report.
The rest of a study with `fixed_point=true` is mostly the fixed point's own solves.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import sdpstudy
from sdpstudy.study.catalog import choices


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [name for name in choices("study") if not name.endswith("_paper")]
    parser.add_argument("studies", nargs="*", default=usual)
    parser.add_argument("--folder", type=Path, default=Path("results/benchmark"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| study | trials | seconds | in solves | certified | not converged | peak GB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in arguments.studies:
        store = arguments.folder / f"{name}.zarr"
        if store.exists():
            parser.error(f"{store} exists, so there is nothing to time. Choose another --folder.")
        print(f"| `{name}` | {measure(name, store)} |", flush=True)


def measure(name, store):
    command = [sys.executable, "-m", "sdpstudy", f"+study={name}", f"store='{store}'"]
    began = time.perf_counter()
    with store.with_suffix(".log").open("w") as log:
        process = subprocess.Popen(command, stdout=log)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    assert status == 0
    results = sdpstudy.open_results(store)
    share = certified = ""
    if "certified" in results:
        share = f"{float(results.solve_seconds.sum()) / (usage.ru_utime + usage.ru_stime):.0%}"
        certified = f"{float(results.certified.mean()):.2%}"
    trials, stalled = int(results.status.isin([1, 2]).sum()), int((results.status == 2).sum())
    peak = usage.ru_maxrss / 1e6
    return f"{trials:,} | {seconds:.0f} | {share} | {certified} | {stalled} | {peak:.1f}"


if __name__ == "__main__":
    main()
