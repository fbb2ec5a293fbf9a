"""One stored trial, run again alone and checked against the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sdpstudy.errors import InputError
from sdpstudy.model import Model, Options, canonical
from sdpstudy.study.catalog import choices, unknown
from sdpstudy.study.config import load_model
from sdpstudy.study.grid import build_grid
from sdpstudy.study.layout import Status, is_done
from sdpstudy.study.source import import_model
from sdpstudy.study.store import Store
from sdpstudy.study.trials import single_threaded

# Another release of a solver may stop at another point within its tolerance.
SOLVER_ERROR = 1e-2
ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Replay:
    model: Model
    # The trial's status in the store. Only a done trial has stored values to compare with.
    status: Status
    values: dict[str, np.ndarray]
    stored: dict[str, np.ndarray]
    # What the store leaves out. An SDP model gives its `draw` and its `solution`.
    details: Mapping[str, Any]
    differences: list[str]

    @property
    def matches(self) -> bool:
        return bool(self.stored) and not self.differences


def replay(
    path: str | Path, /, model: type[Model] | str | Path | None = None, **where: Any
) -> Replay:
    """Run one trial of a store again, here, as in `replay(path, eta=0.2, delta=0.4, trial=7)`.

    A store never decides which code is imported. So for your own model, give its class or its
    study file as `model`. A trial that raises does so here too, ready for a debugger.
    """
    store = Store.open(Path(path).expanduser())
    name = str(store.group.attrs["model_name"])
    cls = model if isinstance(model, type) else load_model(model) if model else _built_in(name)
    if cls.name != name:
        raise InputError(f"{path} holds the model '{name}', not '{cls.name}'.")

    axes = store.layout.axes | {"trial": list(range(store.layout.trials))}
    for axis in where.keys() - axes.keys():
        raise InputError(unknown("axis", axis, axes))
    chosen = {axis: [_choose(axis, values, where.get(axis))] for axis, values in axes.items()}
    [trial] = chosen.pop("trial")
    cell = build_grid(cls, chosen, store.attribute("model_parameters")).cell(0)
    return replay_cell(store, cell, int(store.layout.locate(chosen)[0]), trial)


def _built_in(name: str) -> type[Model]:
    for file in choices("model").values():
        model = import_model(yaml.safe_load(file.read_bytes())["_target_"])
        if model.name == name:
            return model
    raise InputError(
        f"'{name}' is not a built-in model. Add +study=FILE.yaml, or from Python model=YourClass."
    )


def _choose(axis: str, values: list[Any], wanted: Any) -> Any:
    if wanted is None and len(values) == 1:
        return values[0]
    typed = str(wanted).lower()
    try:
        number = canonical(float(wanted))
    except (TypeError, ValueError):
        number = None
    matches = [value for value in values if value in (wanted, number)]
    if matches := matches or [value for value in values if str(value).lower() == typed]:
        return matches[0]
    words = [str(canonical(value)) for value in values]
    listed = ", ".join(words if len(words) <= 25 else [*words[:3], "...", words[-1]])
    problem = f"Give a value for {axis}" if wanted is None else f"The store has no {axis}={wanted}"
    raise InputError(f"{problem}. Choose from: {listed}.")


def replay_cell(store: Store, model: Model, cell: int, trial: int) -> Replay:
    """Run a trial under the seed and solver of the store, whose cell number `cell` is `model`."""
    layout, config = store.layout, store.attribute("config")
    status = layout.by_cell(store.read("status"))
    done = is_done(status)
    output_set = layout.by_cell(store.read("output_set"))[cell, trial]
    held = store.attribute("output_sets")[output_set] if done[cell, trial] else []

    solver = config["solver"]
    settings = (solver["name"], solver["tol"], solver["max_iterations"])
    plain, full = ({o.name for o in model.outputs(Options(*settings, on))} for on in (False, True))
    fixed_point = bool((full - plain) & set(held)) if held else config["fixed_point"]
    with single_threaded():
        record = model.trial(model.streams(config["seed"], trial), Options(*settings, fixed_point))
    values = {name: np.asarray(value, float) for name, value in record.values.items()}

    # A model with nothing to diagnose has no solver, and must repeat itself exactly.
    has_solver = any(output.kind == "diagnostic" for output in layout.outputs.values())
    tolerance = SOLVER_ERROR if has_solver else ROUNDING_ERROR
    stored, differences = {}, []
    for name, output in layout.outputs.items():
        if name not in held or name not in values:
            continue
        everywhere = layout.by_cell(store.read(name))
        before, now = np.array(everywhere[cell, trial]), values[name]
        stored[name] = before
        # A value near zero is all solver error, so it is judged on the scale of the whole study.
        sizes = np.abs(everywhere[done])
        scale = sizes[np.isfinite(sizes)].mean() if np.isfinite(sizes).any() else 0.0
        same = before.shape == now.shape and np.allclose(
            now, before, rtol=tolerance, atol=tolerance * scale / 10, equal_nan=True
        )
        if output.kind != "diagnostic" and not same:
            differences.append(f"{name}: {_show(before)} in the store, {_show(now)} now")
    return Replay(model, Status(status[cell, trial]), values, stored, record.details, differences)


def _show(values: np.ndarray) -> str:
    return " ".join(f"{value:.6g}" for value in values.ravel())
