"""`replay`: run one trial alone, and check it against the store."""

import argparse
import itertools
from pathlib import Path
from typing import Any

from sdpstudy.errors import InputError


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "sdpstudy replay",
        description="Run one trial alone, in this process, and check it against the store. "
        "Exits with 1 if it differs. From Python, sdpstudy.replay also returns its matrices.",
    )
    parser.add_argument("store", type=Path, help="such as results/ssbm.zarr")
    parser.add_argument(
        "where",
        nargs="*",
        metavar="name=value",
        help="a value for each axis and for trial; for your own model, also its +study=FILE.yaml",
    )
    arguments = parser.parse_args(argv)

    from sdpstudy.model import Options
    from sdpstudy.study.replay import replay

    study, where = None, dict[str, Any]()
    for word in arguments.where:
        name, equals, value = word.lstrip("+").removeprefix("grid.").partition("=")
        if not equals:
            raise InputError(f"Expected name=value, such as trial=7, but got '{word}'.")
        if name == "study":
            study = value
        else:
            where[name] = value
    result = replay(arguments.store, study, **where)

    labels, rows = result.model.labels(), {}
    for output in result.model.outputs(Options(fixed_point=True)):
        if output.name in result.values:
            names = itertools.product(*(labels[dim] for dim in output.dims))
            for label, value in zip(names, result.values[output.name].flat, strict=True):
                rows[" ".join([output.name, *label])] = value
    print(result.model)
    for name, value in rows.items():
        print(f"  {name:{max(map(len, rows))}}  {value:.6g}")
    if result.differences:
        print("This differs from the store:", *result.differences, sep="\n  ")
        return 1
    if result.matches:
        print("This matches the store.")
    else:
        state = result.status.name.lower().replace("_", " ")
        print(f"There is nothing to compare with: the store marks this trial as {state}.")
    return 0
