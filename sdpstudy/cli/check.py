"""`sdpstudy check`: run the model contract on a study's first, middle and last cells."""

import argparse


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sdpstudy check",
        usage="%(prog)s +study=NAME_OR_FILE [OVERRIDE ...]",
        description="Check a study's model against what the runner and the theory assume of it.",
    )
    _, arguments = parser.parse_known_args(argv)

    from sdpstudy.study.config import load_study

    cells = list(load_study(arguments).cells())

    from sdpstudy.problems.contract import check_model

    failures = 0
    for index in sorted({0, len(cells) // 2, len(cells) - 1}):
        print(cells[index], flush=True)
        for check in check_model(cells[index]):
            print(f"  {'FAILED' if check.failure else 'ok':6}  {check.clause}")
            if check.failure:
                print(f"{'':10}{check.failure}")
                failures += 1
        if failures:
            print("The model breaks the contract. Correct it, and check again.")
            return 1
    print("The model keeps the contract.")
    return 0
