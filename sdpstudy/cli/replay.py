"""`replay`: run one trial alone, and check it against the store."""

import argparse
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

    from sdpstudy.study.replay import replay, show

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

    width = max(map(len, result.values), default=0)
    print(result.model)
    for name, values in result.values.items():
        print(f"  {name:{width}}  {show(values)}")
    if result.differences:
        print("This differs from the store:", *result.differences, sep="\n  ")
        return 1
    if result.matches:
        print("This matches the store.")
    else:
        state = result.status.name.lower().replace("_", " ")
        print(f"There is nothing to compare with: the store marks this trial as {state}.")
    return 0
