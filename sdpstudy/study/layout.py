"""What a store holds: its axes, trials and variables, and which names and sizes it accepts."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.model import Output
from sdpstudy.study.grid import Axes, cell_count

MAX_TRIALS = 50_000_000
# Analysis loads a store whole, and this is 4 GB.
MAX_VALUES = 500_000_000
CHUNK_VALUES = 65_536

# Beside `status`, each trial has the traceback of its failure and the number of the set of
# outputs that it holds. NaN cannot tell a missing output from an undefined one.
BOOKKEEPING = ("status", "output_set", "traceback")
# Keywords of xarray's `sel` and `isel`, which would silently shadow a dimension.
_SELECTION_KEYWORDS = ("indexers", "method", "tolerance", "drop", "missing_dims")
_ANALYSIS_DIMENSIONS = ("statistic", "bound", "event", "prediction", "law")


class Status(IntEnum):
    NOT_RUN = 0
    DONE = 1
    NOT_CONVERGED = 2
    FAILED = 3
    SKIPPED = 4


def is_done(status: np.ndarray) -> np.ndarray:
    return (status == Status.DONE) | (status == Status.NOT_CONVERGED)


@dataclass(frozen=True)
class Layout:
    axes: Axes
    trials: int
    outputs: dict[str, Output]
    labels: dict[str, list[str]]

    @property
    def sizes(self) -> dict[str, int]:
        """The dimensions that every variable starts with."""
        varied = {name: len(values) for name, values in self.axes.items() if len(values) > 1}
        return varied | {"trial": self.trials}

    def sizes_of(self, name: str) -> dict[str, int]:
        dims = () if name in BOOKKEEPING else self.outputs[name].dims
        return self.sizes | {dim: len(self.labels[dim]) for dim in dims}

    def chunks_of(self, name: str) -> tuple[int, ...]:
        """Whole trailing dimensions first, so that the trials of a cell share a chunk."""
        chunks: list[int] = []
        for size in reversed(self.sizes_of(name).values()):
            pieces = math.ceil(size / max(1, CHUNK_VALUES // math.prod(chunks)))
            chunks.insert(0, math.ceil(size / pieces))
        return tuple(chunks)

    def locate(self, axes: Axes) -> np.ndarray:
        """The number here of each cell of a part of the grid, whose axes may be in any order."""
        cells = np.zeros((), np.int64)
        for name, values in axes.items():
            later = list(self.axes.values())[list(self.axes).index(name) + 1 :]
            positions = np.searchsorted(self.axes[name], values)
            cells = np.add.outer(cells, positions * math.prod(map(len, later)))
        return cells.ravel()

    def by_cell(self, array: np.ndarray) -> np.ndarray:
        """A view of a variable with its cells along one axis, and its trials along the next."""
        return array.reshape(cell_count(self.axes), *array.shape[len(self.sizes) - 1 :])


def shape_of(output: Output, labels: Mapping[str, Sequence[str]]) -> tuple[int, ...]:
    return tuple(len(labels[dim]) for dim in output.dims)


def check_size(
    axes: Axes, trials: int, outputs: Sequence[Output], labels: Mapping[str, Sequence[str]]
) -> None:
    total = cell_count(axes) * trials
    width = sum(math.prod(shape_of(output, labels)) for output in outputs)
    limit = min(MAX_TRIALS, MAX_VALUES // max(width, 1))
    if total > limit:
        raise InputError(
            f"{cell_count(axes):,} cells × {trials:,} trials is too large to store: with these "
            f"outputs a store holds {limit:,} trials. Use fewer, or split the grid between stores."
        )


def check_names(
    parameters: Sequence[str], outputs: Sequence[Output], labels: Mapping[str, Sequence[str]]
) -> None:
    """Refuse names that would clash in the store, or mean something else to xarray."""
    import xarray

    for output in outputs:
        for dim in output.dims:
            if not labels.get(dim) or len(set(labels[dim])) < len(labels[dim]):
                raise InputError(f"{output.name} needs distinct labels for '{dim}' in labels().")
    names = [*parameters, *labels, *(output.name for output in outputs)]
    for name, count in Counter([*names, "trial", *BOOKKEEPING, *_ANALYSIS_DIMENSIONS]).items():
        if count > 1:
            raise InputError(
                f"Rename '{name}': the results already use that name for something else."
            )
        if not name.isidentifier() or name.startswith("__"):
            raise InputError(f"Rename '{name}': use letters, digits and underscores.")
        if name in _SELECTION_KEYWORDS or hasattr(xarray.Dataset, name):
            raise InputError(
                f"Rename '{name}': in xarray, results.{name} or results.sel({name}=...) "
                "already means something else."
            )
