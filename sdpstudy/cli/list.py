"""`list`: the built-in studies, one line each."""

import argparse

from sdpstudy.study.catalog import descriptions


def main(argv: list[str]) -> int:
    argparse.ArgumentParser("sdpstudy list", description="The built-in studies.").parse_args(argv)
    studies = descriptions()
    width = max(map(len, studies), default=0)
    for name, description in studies.items():
        print(f"{name:{width}}  {description}")
    return 0
