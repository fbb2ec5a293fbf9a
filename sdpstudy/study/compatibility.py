"""Whether a study may add to a store: its trials must be those that the store already holds."""

import dataclasses
import hashlib
import itertools
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.model import canonical
from sdpstudy.study.config import Study
from sdpstudy.study.grid import Axes, Grid, Scalar, default_of, describe, is_file, model_fields
from sdpstudy.study.layout import is_done
from sdpstudy.study.replay import replay_cell
from sdpstudy.study.source import source_digest
from sdpstudy.study.store import Store

_PACKAGES = "sdpstudy numpy scipy numba scikit-learn cvxpy scs clarabel xarray zarr dask"


def attributes(study: Study, axes: Axes) -> dict[str, Any]:
    """What a store records about the run that last wrote to it."""
    fixed = {name: value for name, value in study.grid.fixed.items() if name not in axes}
    structured = {
        "config": dataclasses.asdict(study.config),
        "versions": _versions(),
        "model_parameters": {name: value for name, value in fixed.items() if _is_data(value)},
        "requested": {
            "grid": axes,
            "trials": study.config.trials,
            "outputs": [output.name for output in study.outputs],
        },
        "identity": _identity(study, axes),
    }
    return {
        "study": study.name,
        "description": study.config.description,
        "model_name": study.model.name,
        "headline": study.model.headline,
        "source_digest": source_digest(study.model) or "",
    } | {key: json.dumps(value, default=canonical) for key, value in structured.items()}


def check_compatible(study: Study, store: Store) -> tuple[Axes, Axes]:
    """Refuse a study that would mix unlike trials. Return the store's axes and the study's.

    Both have the same names, even if a parameter has moved between `model.` and `grid.`.
    """
    stored, fields = store.attribute("identity"), model_fields(study.model)
    if stored["model"] != study.model.name:
        raise _refusal(study, [f"model: {stored['model']} in the store, {study.model.name} now"])
    old_axes, axes = dict(store.layout.axes), dict(study.grid.axes)
    # A parameter that is newer than the store had its default there.
    for name in fields.keys() - old_axes.keys():
        if _is_data(default := default_of(fields[name])):
            stored.setdefault(f"model.{name}", canonical(default))

    differences = []
    for name in [*axes, *old_axes]:
        if name not in old_axes:
            before = stored.pop(f"model.{name}", None)
            old_axes[name] = [before]
        elif name not in axes:
            axes[name] = [study.grid.fixed.get(name)]
            if axes[name][0] not in old_axes[name]:
                differences.append(_difference(f"model.{name}", old_axes[name], axes[name]))
            continue
        if _kind(old_axes[name][0]) != _kind(axes[name][0]):
            differences.append(_difference(f"grid.{name}", old_axes[name], axes[name]))

    current = _identity(study, axes)
    stored |= store.layout.labels
    current |= {dim: names for dim, names in study.labels.items() if dim in store.layout.labels}
    differences += [
        _difference(key, stored.get(key), value)
        for key, value in current.items()
        if stored.get(key) != value
    ]
    differences += [
        _difference(f"dimensions of {output.name}", known.dims, output.dims)
        for output in study.outputs
        if (known := store.layout.outputs.get(output.name)) and known.dims != output.dims
    ]
    if differences:
        raise _refusal(study, list(dict.fromkeys(differences)))
    digest = source_digest(study.model)
    if digest != store.group.attrs["source_digest"] or _versions() != store.attribute("versions"):
        _check_by_replay(study, store, old_axes)
    return old_axes, axes


def _check_by_replay(study: Study, store: Store, axes: Axes) -> None:
    layout = store.layout
    done = is_done(layout.by_cell(store.read("status")))
    if not done.any():
        return
    # A noiseless cell gives zeros under many models, so take a trial with the fewest zeros.
    evidence = done.astype(np.int16)
    for name, output in layout.outputs.items():
        if output.kind == "value":
            values = layout.by_cell(store.read(name)).reshape(*done.shape, -1)
            evidence += done & (np.abs(values) > 1e-3).any(axis=-1)
    best = np.flatnonzero(evidence == evidence.max())
    cell, trial = divmod(int(best[len(best) // 2]), layout.trials)

    fixed = {name: value for name, value in study.grid.fixed.items() if name not in axes}
    grid = Grid(study.model, axes, fixed)
    where = describe(grid.coordinates(cell) | {"trial": trial})
    try:
        differences = replay_cell(store, grid.cell(cell), cell, trial).differences
    except Exception as error:
        differences = [f"it raises {error!r}"]
    if differences:
        heading = f"the code has changed, and the stored trial {where} now comes out differently"
        raise _refusal(study, [heading, *differences])


def _identity(study: Study, axes: Axes) -> dict[str, Any]:
    config, fields = study.config, model_fields(study.model)
    identity = {
        "model": study.model.name,
        "seed": config.seed,
        "solver": config.solver.name,
        "solver.tol": config.solver.tol,
        "solver.max_iterations": config.solver.max_iterations,
    }
    for name, value in study.grid.fixed.items():
        if is_file(fields[name]) and value is not None:
            value = f"a file with SHA-256 {hashlib.sha256(Path(value).read_bytes()).hexdigest()}"
        if name not in axes and _is_data(value):
            identity[f"model.{name}"] = json.loads(json.dumps(canonical(value)))
    return identity


def _is_data(value: Any) -> bool:
    try:
        json.dumps(canonical(value))
    except TypeError:
        return False
    return True


def _kind(value: Any) -> type | None:
    if not isinstance(value, Scalar):
        return None
    return float if type(value) is int else type(value)


def _versions() -> Mapping[str, str]:
    packages = {name: version(name) for name in _PACKAGES.split()}
    return packages | {"python": platform.python_version()}


def _difference(key: str, before: Any, now: Any) -> str:
    return f"{key}: {json.dumps(before)} in the store, {json.dumps(now, default=repr)} now"


def _refusal(study: Study, differences: list[str]) -> InputError:
    path = study.store.absolute() if not study.store.name else study.store
    names = (path.with_name(f"{path.stem}-{number}{path.suffix}") for number in itertools.count(2))
    free = next(name for name in names if not name.exists())
    remedy = study.command(store=free) if study.arguments else f"store={str(free)!r}"
    listed = "".join(f"  {difference}\n" for difference in differences)
    return InputError(
        f"{path} holds trials that were computed differently, and was left as it is:\n{listed}"
        f"To start a new store:\n  {remedy}"
    )
