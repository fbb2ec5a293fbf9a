"""`export`: a store's trials as tidy CSV."""

import argparse
from pathlib import Path

from sdpstudy.errors import InputError


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "sdpstudy export",
        description="Write one row for each trial that has run and each algorithm and stage, "
        "with a column for each parameter and output.",
    )
    parser.add_argument("store", type=Path, help="such as results/ssbm.zarr")
    parser.add_argument("file", type=Path, help="such as trials.csv; replaced if it exists")
    options = parser.parse_args(argv)
    file = options.file.expanduser()
    if file.suffix.lower() != ".csv":
        raise InputError(f"The export is CSV, so name a file ending in .csv, not {file}.")

    from sdpstudy.analysis.formats import write_csv
    from sdpstudy.analysis.tables import tidy_parts
    from sdpstudy.study.store import open_results

    results = open_results(options.store)
    try:
        rows = write_csv(tidy_parts(results), file)
    except OSError as error:
        raise InputError(f"{file} could not be written: {error.strerror}.") from None
    print(f"Wrote {rows:,} rows to {file}")
    return 0
