"""`report`: write a store's page, figures and tables, for any failure probability."""

import argparse
import json
import textwrap
from pathlib import Path

from sdpstudy.errors import InputError


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "sdpstudy report",
        usage="%(prog)s STORE [--failure-probability DELTA] [+study=FILE.yaml]",
        description="Write NAME-report.html beside NAME.zarr, with its figures and tables in "
        "NAME-report/. For a model of your own, add +study=FILE.yaml to include its bounds, or "
        "in Python pass model= to analysis.write_report; without it the page is "
        "NAME-partial-report.html.",
    )
    parser.add_argument("store", type=Path, metavar="STORE", help="such as results/ssbm.zarr")
    parser.add_argument(
        "--failure-probability",
        type=float,
        metavar="DELTA",
        help="the Δ of r*(Δ) and of the bounds; by default that of the last run",
    )
    study = [word for word in argv if word.startswith(("+study=", "study="))]
    options, rest = parser.parse_known_args([word for word in argv if word not in study])
    if rest and not study:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    from sdpstudy import analysis
    from sdpstudy.study.store import open_results

    store = options.store.expanduser()
    results, model = open_results(store), None
    if study:
        from sdpstudy.study.config import load_study

        model = load_study([*study, *rest]).model
    delta = options.failure_probability
    if delta is None:
        delta = json.loads(results.attrs["config"])["failure_probability"]

    for finding in analysis.findings(results, delta, model):
        print(textwrap.fill(finding, 100, initial_indent="- ", subsequent_indent="  "), flush=True)
    try:
        print(f"Report: {analysis.write_report(results, store, delta, model)}")
    except OSError as error:
        raise InputError(
            f"The report could not be written ({error}). Make room beside the store, or copy "
            "the store to a folder that you can write to."
        ) from None
    return 0
