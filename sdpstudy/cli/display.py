"""Words for what studies do: their axes, their counts and their progress."""

import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from sdpstudy.model import canonical
from sdpstudy.study.layout import Status

if TYPE_CHECKING:
    from sdpstudy.study.config import Study
    from sdpstudy.study.runner import Progress

_STARTING = "Workers are starting, and the first run after installing compiles the solvers."
# Until a trial ends there is no news, but a long wait in a queue should still show.
_QUIET_SECONDS = 120


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def print_axes(axes: Mapping[str, list[Any]], trials: int) -> None:
    single = [f"{name}={canonical(values[0])}" for name, values in axes.items() if len(values) == 1]
    for name, values in axes.items():
        if len(values) > 1:
            words = [str(canonical(value)) for value in values]
            if len(words) > 12:
                words = [*words[:4], "...", f"{words[-1]} ({len(words):,} values)"]
            print(f"  {name} = {', '.join(words)}")
    print(f"  {'  '.join([*single, f'trials={trials}'])}")


def print_study(study: "Study") -> None:
    print(f"{study.name}: {study.config.description}".removesuffix(": "))
    print_axes(study.grid.axes, study.config.trials)
    if study.impossible:
        example = next(iter(study.impossible.values()))
        print(f"Skipping {plural(len(study.impossible), 'impossible cell')}, such as: {example}")
    sys.stdout.flush()


def tally(counts: Mapping[Status, int]) -> str:
    done = counts[Status.DONE] + counts[Status.NOT_CONVERGED]
    possible = sum(counts.values()) - counts[Status.SKIPPED]
    skipped = f", {counts[Status.SKIPPED]:,} skipped" if counts[Status.SKIPPED] else ""
    return (
        f"{done:,} of {plural(possible, 'trial')} done, {counts[Status.NOT_CONVERGED]:,} not "
        f"converged, {counts[Status.FAILED]:,} failed{skipped}."
    )


class ProgressDisplay(ExitStack):
    """A bar on a terminal. Elsewhere, plain lines that grow rarer as the run goes on."""

    latest: "Progress | None" = None
    _bar: Any = None
    _next_line = 0.0
    _told_dashboard = False

    def __call__(self, progress: "Progress") -> None:
        self.latest = progress
        if progress.dashboard and not self._told_dashboard:
            print(f"Dashboard: {progress.dashboard}", flush=True)
            self._told_dashboard = True
        words = [f"{progress.finished:,}/{progress.total:,} trials"]
        words += [f"{progress.failed:,} failed"] if progress.failed else []
        words += [plural(progress.workers, "worker") if progress.workers else "waiting for workers"]
        if progress.seconds_left:
            words.append(f"about {duration(max(progress.seconds_left, 1))} left")

        elapsed = time.monotonic() - progress.started
        if sys.stdout.isatty():
            self._draw(progress, ", ".join(words))
        elif elapsed >= self._next_line:
            if not self._next_line:
                print(f"Running {plural(progress.total, 'trial')}. {_STARTING}", flush=True)
            elif progress.finished or progress.failed or elapsed >= _QUIET_SECONDS:
                print(", ".join(words), flush=True)
            self._next_line = elapsed + min(max(5, elapsed / 4), 300)

    def _draw(self, progress: "Progress", text: str) -> None:
        if self._bar is None:
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}")
            self._bar = self.enter_context(Progress(*columns, transient=True, refresh_per_second=2))
            self._task = self._bar.add_task(text, total=progress.total)
        self._bar.update(self._task, completed=progress.finished, description=text)
