"""The cells of a study: a model class, the values along each axis, and the other parameters."""

import dataclasses
import itertools
import math
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any

from sdpstudy.errors import ImpossibleCell, InputError
from sdpstudy.model import Model, canonical
from sdpstudy.study.catalog import unknown

MAX_CELLS = 1_000_000

Scalar = bool | int | float | str
Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Grid:
    """Cells are numbered in row-major order of `axes`, each of which is sorted."""

    model: type[Model]
    axes: Axes
    fixed: dict[str, Any]

    @property
    def size(self) -> int:
        return cell_count(self.axes)

    def coordinates(self, cell: int) -> dict[str, Any]:
        coordinates = {}
        for name, values in reversed(self.axes.items()):
            cell, position = divmod(cell, len(values))
            coordinates[name] = values[position]
        return dict(reversed(coordinates.items()))

    def cell(self, cell: int) -> Model:
        return self.model(**self.fixed, **self.coordinates(cell))

    def __iter__(self) -> Iterator[Model | ImpossibleCell]:
        """Each cell's model, or the reason that it has none."""
        for values in itertools.product(*self.axes.values()):
            try:
                yield self.model(**self.fixed, **dict(zip(self.axes, values, strict=True)))
            except ImpossibleCell as reason:
                yield reason
            except (ValueError, TypeError, AssertionError) as error:
                if isinstance(error, InputError):
                    raise
                where = describe(dict(zip(self.axes, values, strict=True)))
                raise InputError(f"{self.model.__name__} rejects {where}: {error}") from error


def cell_count(axes: Axes) -> int:
    return math.prod(map(len, axes.values()))


def describe(coordinates: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={canonical(value)}" for name, value in coordinates.items())


def model_fields(model: type[Model]) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(model) if field.init}  # type: ignore[arg-type]


def default_of(field: dataclasses.Field[Any]) -> Any:
    factory = field.default_factory
    return field.default if factory is dataclasses.MISSING else factory()


def is_file(field: dataclasses.Field[Any]) -> bool:
    return field.metadata.get("role") == "file"


def build_grid(
    model: type[Model], grid: Mapping[str, Any], given: Mapping[str, Any], folder: Path = Path()
) -> Grid:
    """Check the `grid` and `model` sections against the model's fields.

    A scalar parameter left at its default becomes an axis of one value, which a later run can
    extend. A relative file is looked for in the working directory and then in `folder`.
    """
    fields = model_fields(model)
    for name in (*grid, *given):
        if name not in fields:
            raise InputError(unknown(f"{model.name} parameter", name, fields))
    if math.prod(len(values) for values in grid.values() if isinstance(values, list)) > MAX_CELLS:
        raise InputError(
            f"The grid has over {MAX_CELLS:,} cells, which is too many to store. "
            "Use coarser axes, or split it into several studies."
        )
    try:
        hints = typing.get_type_hints(model)
    except NameError:  # an annotation that only a type checker can resolve
        hints = {}

    axes: Axes = {}
    fixed = {}
    for name in dict.fromkeys([*grid, *fields]):
        field, hint = fields[name], hints.get(name, Any)
        value = grid.get(name, given.get(name, default_of(field)))
        if value is dataclasses.MISSING:
            raise InputError(f"{model.name} needs a value for {name}: give grid.{name}=VALUE.")
        if name in grid and (value is not None or type(None) not in _alternatives(hint)):
            if is_file(field):
                raise InputError(f"A file cannot be an axis: give model.{name}=PATH.")
            axes[name] = _axis(name, value if isinstance(value, list) else [value], hint)
        elif is_file(field) and value is not None:
            fixed[name] = _find_file(name, str(value), folder)
        elif name in given:
            fixed[name] = convert(f"model.{name}", value, hint)
        elif isinstance(value, Scalar):
            axes[name] = [float(value) if hint is float else value]
        else:
            fixed[name] = value
    return Grid(model, axes, fixed)


def merge_values(name: str, values: Sequence[Any]) -> list[Any]:
    """The sorted, distinct values of an axis, all of one type."""
    kinds = {float if type(value) is int else type(value) for value in values}
    if len(kinds) > 1 or not all(isinstance(value, Scalar) for value in values):
        raise InputError(
            f"The values of {name} must be all numbers, all words or all true and false, "
            f"not {list(values)[:6]}. A list or a matrix goes in model.{name}."
        )
    if any(isinstance(value, float) for value in values):
        values = [float(value) for value in values]
    return sorted(set(values))


def _axis(name: str, values: list[Any], hint: Any) -> list[Any]:
    if values in ([], [""]):
        raise InputError(f"grid.{name} is empty: give it at least one value.")
    return merge_values(name, [convert(f"grid.{name}", value, hint) for value in values])


def _alternatives(hint: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(hint) in (UnionType, typing.Union)
    return typing.get_args(hint) if is_union else (hint,)


def convert(key: str, value: Any, hint: Any) -> Any:
    """`value` as the annotated type. Floats are rounded, so that 0.1 + 0.2 is the cell 0.3."""
    number = canonical(value) if type(value) in (int, float) else None
    if number is not None and not abs(number) < 2**63:
        raise InputError(f"{key} must be a finite number below 2^63, not {value}.")
    expected: list[str] = []
    for kind in _alternatives(hint):
        origin = typing.get_origin(kind) or kind
        if origin is typing.Literal:
            if value in typing.get_args(kind):
                return value
            expected += map(str, typing.get_args(kind))
        elif kind in _WORDS:
            if kind is float and number is not None:
                return float(number)
            if type(value if number is None else number) is kind:
                return value if number is None else number
            expected.append(_WORDS[kind])
        elif origin in (tuple, list, Sequence):
            if key.startswith("grid."):
                expected.append(f"given as model.{key[5:]}, since a list cannot be an axis")
            elif value is not None:
                return _frozen(value if isinstance(value, list) else [value])
        else:
            return _frozen(value) if number is None else type(value)(number)
    raise InputError(f"{key} must be {' or '.join(expected) or 'a list'}, not {value!r}.")


_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a word",
    type(None): "null",
}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _find_file(name: str, value: str, folder: Path) -> str:
    for file in (Path(value).expanduser(), folder / value):
        if file.is_file():
            return str(file.absolute())
    raise InputError(f"model.{name}: there is no file {value}.")
