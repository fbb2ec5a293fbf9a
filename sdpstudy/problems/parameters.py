"""Checks of a model's fields, for `__post_init__`. Each error names the field and its range."""

import math
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

from sdpstudy.errors import InputError


def require_count(model: Any, *names: str, minimum: int = 1) -> None:
    """Whole numbers. 100.0 becomes 100, since grids and stores may hold counts as floats."""
    for name in names:
        value = getattr(model, name)
        if not (is_number(value) and value == int(value) and value >= minimum):
            raise InputError(f"{name} must be a whole number, at least {minimum}, not {value!r}.")
        object.__setattr__(model, name, int(value))


def require_probability(model: Any, *names: str) -> None:
    for name in names:
        value = getattr(model, name)
        if not (is_number(value) and 0 <= value <= 1):
            raise InputError(f"{name} must be a probability, from 0 to 1, not {value!r}.")


def require_nonnegative(model: Any, *names: str) -> None:
    for name in names:
        value = getattr(model, name)
        if not (is_number(value) and value >= 0):
            raise InputError(f"{name} must be a number, at least 0, not {value!r}.")


def require_choice(model: Any, name: str, choices: Collection[str]) -> None:
    value = getattr(model, name)
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_algorithms(model: Any, choices: Collection[str]) -> None:
    """The field `algorithms` lists some of `choices`, each once. One name is a list of one."""
    value = model.algorithms
    chosen = tuple(value) if is_list(value) else (value,)
    known = all(isinstance(name, str) and name in choices for name in chosen)
    if not (chosen and known and len(set(chosen)) == len(chosen)):
        raise InputError(
            f"algorithms must list some of {', '.join(choices)}, each once, not {value!r}."
        )
    object.__setattr__(model, "algorithms", chosen)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_list(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0 or (
        isinstance(value, Sequence) and not isinstance(value, str)
    )
