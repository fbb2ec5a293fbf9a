"""The arguments of `sdpstudy solve`."""

import argparse
from pathlib import Path

_PROBLEMS = {
    "signed": "cluster a graph with positive and negative edges",
    "communities": "find groups with more edges inside than across",
    "sync": "recover angles from measurements of their differences",
    "maxcut": "split the nodes into two sides with the most weight between them",
}
_FORMATS = "an edge list, square matrix, Gset, mtx, npy, npz, GML, GraphML, Pajek or g2o file"


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sdpstudy solve",
        description="Run an SDP estimator on your own graph, and prove how close it is to optimal.",
        epilog="`sdpstudy solve PROBLEM --help` lists the options.",
    )
    parser.set_defaults(angles=None, seed=0)
    problems = parser.add_subparsers(dest="problem", required=True)
    for problem, purpose in _PROBLEMS.items():
        command = problems.add_parser(problem, help=purpose, description=f"{purpose.capitalize()}.")
        command.add_argument("file", metavar="FILE", help=_FORMATS)
        _add_estimator_options(command, problem)
        _add_result_options(command)
        _add_reading_options(command, problem)
    return parser.parse_args(argv)


def _add_estimator_options(command: argparse.ArgumentParser, problem: str) -> None:
    add = command.add_argument_group("estimator").add_argument
    if problem == "signed":
        add("--clusters", "-k", type=int, metavar="K", help="default: the best number up to 20")
        add("--alpha", type=float, help="the cost of joining a pair (default: estimated)")
    if problem == "communities":
        add("--clusters", "-k", type=int, metavar="K", help="default: 2, or as many as --sizes")
        add("--sizes", type=sizes, metavar="A,B,...", help="sizes or proportions (default: equal)")
        add(
            "--degree-correction",
            "--degree-corrected",
            action="store_true",
            help="maximise modularity, which suits uneven degrees",
        )
    if problem == "maxcut":
        add("--no-polish", dest="polish", action="store_false", help="skip the local search")
    if problem != "sync":
        add("--seed", type=seed, default=0, help="of the rounding (default: 0)")
    tol = "1e-4" if problem in ("signed", "communities") else "1e-6"
    add("--tol", type=float, help=f"the gap to prove (default: {tol})")
    add("--max-iterations", type=int, metavar="N", help="stop there, converged or not")
    add("--solver", choices=("auto", "scs", "clarabel"), default="auto")


def _add_result_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("results").add_argument
    add("--output", "-o", type=Path, metavar="OUT.csv", help="write one row per node")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--truth", metavar="FILE", help="score against this file, or this node attribute")
    add("--plot", type=Path, metavar="OUT.png", help="draw the result, as PNG, PDF, SVG or JPEG")


def _add_reading_options(command: argparse.ArgumentParser, problem: str) -> None:
    add = command.add_argument_group("reading").add_argument
    add(
        "--columns",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="SOURCE,TARGET" + (",ANGLE" if problem == "sync" else ""),
        help="an edge list's columns, by title or by number from 1",
    )
    add("--weight", metavar="COLUMN", help="the column or edge attribute of weights, or `none`")
    if problem == "sync":
        add(
            "--angles",
            choices=("auto", "radians", "degrees"),
            default="auto",
            help="the unit of the input (default: radians, unless the column's title says degrees)",
        )
    add("--header", action=argparse.BooleanOptionalAction, help="whether columns have titles")
    add("--exact-names", action="store_true", help="accept names such as Ann beside ann, or 1.5")
    add("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--largest-component", action="store_true", help="leave out all other nodes")


# argparse names these in its messages: "invalid sizes value".
def sizes(text: str) -> list[float]:
    return [float(size) for size in text.split(",")]


def seed(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)
