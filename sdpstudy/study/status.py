"""How far the grid last asked for has come. Reading it never disturbs a run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sdpstudy.study.files import writer
from sdpstudy.study.grid import Axes
from sdpstudy.study.layout import Status, is_done
from sdpstudy.study.store import Store, consistently, count


@dataclass(frozen=True)
class Failure:
    """The trials that ended with the same last line, and one of them in full."""

    count: int
    example: dict[str, Any]
    traceback: str


@dataclass(frozen=True)
class StoreStatus:
    study: str
    axes: Axes
    trials: int
    counts: dict[Status, int]
    # Done trials that still lack an output asked for later.
    incomplete: int
    failures: list[Failure]
    writer: str | None


def read_status(path: Path) -> StoreStatus:
    return consistently(path, lambda store: _status(store, writer(path)))


def _status(store: Store, active: str | None) -> StoreStatus:
    asked = store.attribute("requested")
    axes, trials = asked["grid"], asked["trials"]
    cells = store.layout.locate(axes)
    status, held, causes = (
        store.part(name, cells, trials) for name in ("status", "output_set", "traceback")
    )
    sets = store.attribute("output_sets")
    lacking = np.array([not set(asked["outputs"]) <= set(names) for names in sets])[held]
    incomplete = lacking & is_done(status)

    alike: dict[str, list[int]] = {}
    for number in np.flatnonzero((status == Status.FAILED) | (incomplete & (causes != ""))):
        alike.setdefault(causes[number].rpartition("\n")[2], []).append(int(number))
    failures = []
    for first, *others in sorted(alike.values(), key=len, reverse=True):
        *position, trial = np.unravel_index(first, [*map(len, axes.values()), trials])
        where = {
            name: values[index]
            for (name, values), index in zip(axes.items(), position, strict=True)
            if name in store.layout.sizes
        }
        failures.append(Failure(1 + len(others), where | {"trial": int(trial)}, causes[first]))
    name = str(store.group.attrs["study"])
    return StoreStatus(name, axes, trials, count(status), int(incomplete.sum()), failures, active)
