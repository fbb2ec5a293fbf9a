"""`sdpstudy solve`: run an SDP estimator on a user's own graph."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdpstudy.cli.solve_options import parse
from sdpstudy.errors import InputError

if TYPE_CHECKING:
    from sdpstudy.graphs.fit import Fit
    from sdpstudy.graphs.graph import Graph

_ESTIMATES = {"signed": "label", "communities": "label", "sync": "angle", "maxcut": "side"}
_PICTURES = (".png", ".pdf", ".svg", ".jpg")
_SIZES_SHOWN = 12


def main(argv: list[str]) -> int:
    options = parse(argv)
    _check_destinations(options)
    # Loaded only now, so that --help and a mistyped option answer at once.
    from sdpstudy.graphs import truth
    from sdpstudy.graphs.read import read_graph

    graph = read_graph(
        options.file,
        angles=options.angles,
        columns=options.columns,
        weight=options.weight,
        header=options.header,
        exact_names=options.exact_names,
        encoding=options.encoding,
    )
    known = None
    if options.truth:
        known = truth.read_truth(
            options.truth, graph, angles=options.angles, encoding=options.encoding
        )
    if options.largest_component:
        known = None if known is None else known[graph.component == 0]
        graph = graph.largest_component()
    summary = _describe_graph(options, graph)
    _show(_graph_lines(summary), options)

    with _progress() as progress:
        fit = _fit(options, graph, progress)
    fields = ("value", "bound", "gap", "converged", "certified", "iterations", "seconds", "rank")
    summary |= {field: getattr(fit.solution, field) for field in fields} | fit.facts
    if known is not None and options.angles:
        summary |= truth.score_angles(known, fit.estimate, graph)
    elif known is not None:
        summary |= truth.score_labels(known, fit.estimate)
    _show(_fit_lines(summary, options), options)
    if options.json:
        print(json.dumps(summary, indent=2))

    for path, write in ((options.output, _write_csv), (options.plot, _write_plot)):
        if path:
            try:
                write(options, graph, fit)
            except OSError as error:
                raise InputError(f"Cannot write {path}: {error.strerror}.") from None
            _show([("Wrote", str(path))], options)
    return 0


def _check_destinations(options: argparse.Namespace) -> None:
    """Fail before the solve, and never write over an input."""
    taken = [Path(path) for path in (options.file, options.truth) if path]
    for path in filter(None, (options.output, options.plot)):
        if any(os.path.realpath(path) == os.path.realpath(other) for other in taken):
            raise InputError(f"{path} is already in use by this command. Choose another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
        taken.append(path)
    if options.plot and options.plot.suffix.lower() not in _PICTURES:
        raise InputError(f"--plot needs a file name that ends in one of {', '.join(_PICTURES)}.")


def _fit(options: argparse.Namespace, graph: Graph, progress: Callable) -> Fit:
    from sdpstudy.graphs import fit
    from sdpstudy.streams import generator

    solving = {name: getattr(options, name) for name in ("tol", "solver", "max_iterations")}
    solving["progress"] = progress
    rng = generator(options.seed)
    match options.problem:
        case "signed":
            return fit.cluster_signed(graph, rng, options.clusters, options.alpha, **solving)
        case "communities":
            parameters = options.clusters, options.sizes, options.degree_correction
            return fit.detect_communities(graph, rng, *parameters, **solving)
        case "sync":
            return fit.synchronize(graph, **solving)
    return fit.cut(graph, rng, options.polish, **solving)


@contextmanager
def _progress() -> Iterator[Callable[[int, float], None]]:
    """A live line on a terminal, and a line every ten seconds in a log."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as live:
        task = live.add_task("Solving", total=None)
        logged = 0.0

        def update(iterations: int, gap: float) -> None:
            nonlocal logged
            text = f"Solving: iteration {iterations:,}, gap {gap:.1e}"
            live.update(task, description=text)
            elapsed = live.tasks[0].elapsed or 0
            if live.disable and elapsed > logged + 10:
                logged = elapsed
                print(f"{text}, {elapsed:.0f} s", file=sys.stderr, flush=True)

        yield update


def _describe_graph(options: argparse.Namespace, graph: Graph) -> dict[str, Any]:
    return {
        "problem": options.problem,
        "file": options.file,
        "nodes": graph.nodes,
        "edges": graph.edges,
        "components": int(graph.component.max()) + 1,
        "largest_component": int((graph.component == 0).sum()),
        "isolated_nodes": int(graph.isolated.sum()),
        "notes": graph.notes,
    }


def _graph_lines(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from sdpstudy.graphs.graph import counted

    parts = counted(summary["components"], "component")
    if summary["components"] > 1:
        parts += f" (the largest has {summary['largest_component']:,} nodes)"
    yield "Graph", f"{summary['nodes']:,} nodes, {counted(summary['edges'], 'edge')}, {parts}"
    yield from (("", note) for note in summary["notes"])
    if summary["isolated_nodes"]:
        fate = ", left out and labelled -1" if _ESTIMATES[summary["problem"]] == "label" else ""
        yield "", counted(summary["isolated_nodes"], "isolated node") + fate


def _fit_lines(summary: dict[str, Any], options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    def line(label: str, template: str) -> tuple[str, str]:
        return label, template.format_map(summary)

    if summary["certified"]:
        standing = "certified"
    elif summary["converged"]:
        standing = "not certified: the graph is too large to prove the bound"
    else:
        standing = "NOT CONVERGED: raise --max-iterations, or loosen --tol"
    yield line("Objective", "{value:.9g}")
    yield line("Bound", "{bound:.9g}")
    yield line("Gap", f"{{gap:.1e}}, {standing}")
    yield line(
        "Solver", "{iterations:,} iterations in {seconds:.2f} s; the solution has rank {rank}"
    )

    if "sizes" in summary:
        sizes = ", ".join(map(str, summary["sizes"][:_SIZES_SHOWN]))
        sizes += ", ..." if summary["clusters"] > _SIZES_SHOWN else ""
        guessed = not (options.clusters or getattr(options, "sizes", None))
        hint = "; --clusters sets their number" if guessed else ""
        yield line("Clusters", f"{{clusters}}, of sizes {sizes}{hint}")
    match options.problem:
        case "signed":
            yield line("", "{violated_edges:,} of {edges:,} edges have the wrong sign for them")
            yield line("Alpha", "{alpha:.4g}" + (" (estimated)" if options.alpha is None else ""))
        case "communities":
            yield line("", "modularity {modularity:.4f}")
            if "lambda" in summary:
                yield line(
                    "Lambda", f"{{lambda:.9g}} ({'given' if options.sizes else 'equal'} sizes)"
                )
        case "sync":
            yield line("Angles", "reach an objective of {rounded_value:.9g}")
            yield line("Residuals", "{rms_residual:.3g} rad rms, {largest_residual:.3g} at most")
            if summary["components"] > 1:
                yield "", "angles in different components have no common origin"
        case "maxcut":
            polished = " ({rounded_cut:.9g} before local search)" if options.polish else ""
            yield line("Cut", "{cut:.9g}" + polished)
    if "errors" in summary:
        yield line("Truth", "{errors:,} of {scored_nodes:,} nodes misclassified, ARI {ari:.3f}")
    if "mse" in summary:
        yield line("Truth", "{rms_error:.3g} rad rms over {scored_nodes:,} nodes, MSE {mse:.3g}")


def _show(lines: Any, options: argparse.Namespace) -> None:
    """With --json, standard output holds the JSON alone."""
    for label, text in lines:
        print(f"{label:<11}{text}", file=sys.stderr if options.json else sys.stdout, flush=True)


def _write_csv(options: argparse.Namespace, graph: Graph, fit: Fit) -> None:
    import pandas as pd

    from sdpstudy.analysis.formats import write_csv

    columns = {"node": graph.names, _ESTIMATES[options.problem]: fit.estimate}
    write_csv([pd.DataFrame(columns).assign(component=graph.component)], options.output)


def _write_plot(options: argparse.Namespace, graph: Graph, fit: Fit) -> None:
    from sdpstudy.graphs import plot

    draw = plot.plot_angles if options.angles else plot.plot_labels
    draw(graph, fit, f"{Path(options.file).name}: {options.problem}").savefig(options.plot)
