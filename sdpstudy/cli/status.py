"""`status`: how far a study has come, and why trials failed."""

import argparse
import textwrap
from pathlib import Path

CAUSES_SHOWN = 3


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "sdpstudy status",
        description="Count the trials of the grid last asked for, also while a run is writing.",
    )
    parser.add_argument("store", type=Path, help="such as results/ssbm.zarr")
    path = parser.parse_args(argv).store.expanduser()

    from sdpstudy.cli.display import plural, print_axes, tally
    from sdpstudy.study.grid import describe
    from sdpstudy.study.layout import Status
    from sdpstudy.study.status import read_status

    status = read_status(path)
    print(f"{status.study} in {path}")
    print_axes(status.axes, status.trials)
    print(tally(status.counts))
    if status.incomplete:
        print(f"Outputs asked for later are still missing in {plural(status.incomplete, 'trial')}.")
    left = plural(status.counts[Status.NOT_RUN] + status.incomplete, "trial")
    if status.writer:
        print(f"Running, with {left} left: {status.writer}.")
    elif status.counts[Status.NOT_RUN] or status.incomplete:
        print(f"Not running, with {left} left. The same command resumes it.")

    for failure in status.failures[:CAUSES_SHOWN]:
        print(f"\n{plural(failure.count, 'trial')} failed like {describe(failure.example)}:")
        print(textwrap.indent(failure.traceback, "  "))
    if others := sum(failure.count for failure in status.failures[CAUSES_SHOWN:]):
        print(f"\n{others:,} more failed otherwise: see the store's variable `traceback`.")
    if status.failures:
        print("\nTo run failed trials again, add retry_failed=true.")
    return 0
