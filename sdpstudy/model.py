"""What a study asks of a model: which outputs it has, and one trial's record."""

import dataclasses
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from sdpstudy.streams import Streams
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold


@dataclass(frozen=True)
class Output:
    """One variable of the store: a float for each trial and each label along `dims`."""

    name: str
    long_name: str
    dims: tuple[str, ...] = ()
    better: Literal["lower", "higher"] | None = None
    # A rate is 0 or 1 in each trial. A diagnostic describes the computation, not the draw, so a
    # replay need not reproduce it.
    kind: Literal["value", "rate", "diagnostic"] = "value"


@dataclass(frozen=True)
class Options:
    """How a trial is computed. No option changes the draw, and the runner only passes them on."""

    solver: str = "auto"
    tol: float | None = None
    max_iterations: int | None = None
    fixed_point: bool = False


@dataclass(frozen=True)
class Record:
    """One trial's value for every output, each shaped by its `dims`."""

    values: Mapping[str, ArrayLike]
    converged: bool = True
    # Matrices and other large objects. They are never stored, and reach the user through `replay`.
    details: Mapping[str, Any] = field(default_factory=dict)


def estimator_option(default: Any) -> Any:
    """Declare a field that changes how a draw is analysed, and so stays out of the seeds."""
    return field(default=default, metadata={"role": "estimator"})


def file_parameter() -> Any:
    """Declare an optional path. It enters the seeds by the file's content, not by its name."""
    return field(default=None, metadata={"role": "file"})


class Model(ABC):
    """One cell of a study. Subclass it as a frozen dataclass whose fields are the parameters.

    `__post_init__` raises `InputError` for a value that is never valid and `ImpossibleCell` for
    values that cannot go together. It runs for every cell of the grid, so it must be cheap.
    """

    # Enters the seeds, so it never changes.
    name: ClassVar[str]
    # The output that summaries and phase diagrams lead with.
    headline: ClassVar[str]
    # Sentences that a reader of the report needs to interpret the results.
    notes: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def outputs(self, options: Options) -> Sequence[Output]:
        """The variables of each record, the same in every cell."""

    @abstractmethod
    def trial(self, streams: Streams, options: Options) -> Record:
        """Run one trial, taking all its randomness from `streams`."""

    def labels(self) -> Mapping[str, Sequence[str]]:
        """The labels along each of the outputs' dimensions, the same in every cell."""
        return {}

    def memory_bytes(self) -> float:
        """Roughly what one trial allocates at its peak, which limits the number of workers."""
        return 0.0

    def check_options(self, options: Options) -> None:  # noqa: B027
        """Raise `InputError` before any work if this cell cannot be computed that way."""

    def degeneracy(self) -> str | None:
        """Why the theory has no meaning in this cell, if so. The analysis then masks it."""
        return None

    def bounds(
        self, draws: Mapping[str, np.ndarray], failure_probability: float
    ) -> Sequence[Bound]:
        """The theory's bounds for this cell, given each stored output with trials on axis 0."""
        return ()

    def thresholds(self) -> Sequence[Threshold]:
        """Where this cell lies relative to each predicted phase transition."""
        return ()

    def rates(self) -> Sequence[ExponentialRate]:
        """The exponential-rate bounds, whose constants the analysis fits."""
        return ()

    def draw_parameters(self) -> dict[str, Any]:
        """The data-generating parameters that differ from their defaults, in canonical form."""
        parameters = {}
        for parameter in dataclasses.fields(self):  # type: ignore[arg-type]
            value, role = canonical(getattr(self, parameter.name)), parameter.metadata.get("role")
            if role == "estimator" or value == canonical(parameter.default):
                continue
            if role == "file":
                value = hashlib.sha256(Path(value).read_bytes()).hexdigest()
            parameters[parameter.name] = value
        return parameters

    def streams(self, seed: int, trial: int) -> Streams:
        return Streams(seed, self.name, self.draw_parameters(), trial)


def canonical(value: Any) -> Any:
    """One spelling for each value: 1.0 is 1, 0.1 + 0.2 is 0.3, and every sequence is a list."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        rounded = float(f"{value:.12g}")
        return int(rounded) if rounded.is_integer() else rounded
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [canonical(item) for item in value]
    return value
