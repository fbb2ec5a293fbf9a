"""A study, loaded and checked: everything that can be refused before any work is refused here."""

import dataclasses
import inspect
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sdpstudy.errors import InputError
from sdpstudy.model import Model, Options, Output
from sdpstudy.study.catalog import CONF, choices
from sdpstudy.study.compose import compose_config
from sdpstudy.study.grid import Grid, build_grid
from sdpstudy.study.layout import check_names, check_size
from sdpstudy.study.schema import Config, validate
from sdpstudy.study.source import import_model, is_model


@dataclass(frozen=True)
class Study:
    name: str
    config: Config
    grid: Grid
    options: Options
    outputs: tuple[Output, ...]
    labels: dict[str, list[str]]
    # The cells that are skipped, each with its reason.
    impossible: dict[int, str]
    # What the most demanding cell's trial allocates.
    memory_bytes: float
    # The command line, if one describes the study in full.
    arguments: tuple[str, ...]

    @property
    def model(self) -> type[Model]:
        return self.grid.model

    @property
    def store(self) -> Path:
        return Path(self.config.store or f"results/{self.name}.zarr").expanduser()

    def cells(self) -> Iterator[Model]:
        """The possible cells."""
        return (cell for cell in self.grid if isinstance(cell, Model))

    def command(self, **changes: object) -> str:
        """The command that runs this study with some keys changed, ready to paste."""
        kept = [word for word in self.arguments if word.lstrip("+").split("=")[0] not in changes]
        changed = [f"{key}={value}" for key, value in changes.items()]
        return shlex.join(["python", "-m", "sdpstudy", *kept, *changed])


def load_study(
    arguments: Sequence[str],
    settings: Mapping[str, Any] | None = None,
    model: type[Model] | None = None,
) -> Study:
    """Compose `+study=...`, overrides and `--config-dir`.

    From Python, `settings` are further overrides and `model` stands in for a `_target_`.
    """
    config, file = load_config(arguments, settings)
    typed = tuple(arguments) if model is None and not settings else ()
    model = model or _model_of(config, file, _split(arguments)[1])
    _check_class(model)

    given = {name: value for name, value in config.model.items() if name != "_target_"}
    grid = build_grid(model, config.grid, given, file.parent if file else Path())
    first = next((cell for cell in grid if isinstance(cell, Model)), None)
    if first is None:
        raise InputError(f"No cell of the grid is possible: {next(iter(grid))}")

    solver = config.solver
    options = Options(solver.name, solver.tol, solver.max_iterations, config.fixed_point)
    outputs = tuple(first.outputs(options))
    labels = {dim: list(names) for dim, names in first.labels().items()}
    check_size(grid.axes, config.trials, outputs, labels)

    impossible, memory = {}, 0.0
    for index, cell in enumerate(grid):
        if isinstance(cell, Model):
            cell.check_options(options)
            memory = max(memory, cell.memory_bytes())
        else:
            impossible[index] = sys.intern(str(cell))
    check_names(list(grid.axes), outputs, labels)  # last, because it imports xarray
    name = file.stem if file else model.name
    return Study(name, config, grid, options, outputs, labels, impossible, memory, typed)


def load_config(
    arguments: Sequence[str], settings: Mapping[str, Any] | None = None
) -> tuple[Config, Path | None]:
    """The checked configuration and its study file, without importing the model."""
    raw, file = compose_config(*_split(arguments), settings or {})
    return validate(raw), file


def load_model(study: str | Path) -> type[Model]:
    """The model class of a built-in study or a study file."""
    return _model_of(*load_config([f"+study={study}"]), [])


def _model_of(config: Config, file: Path | None, folders: list[Path]) -> type[Model]:
    if target := config.model.get("_target_"):
        own = [file.parent] if file and CONF not in file.parents else []
        return import_model(str(target), [*own, *folders])
    if file:
        raise InputError(f"{file} names no model. Add `model: {{_target_: my_file.MyModel}}`.")
    raise InputError(f"Choose a study with +study=NAME: {', '.join(choices('study'))}.")


def _split(arguments: Sequence[str]) -> tuple[list[str], list[Path]]:
    overrides, folders = [], []
    words = iter(arguments)
    for word in words:
        flag, _, value = word.partition("=")
        if flag in ("--config-dir", "-cd"):
            folder = Path(value or next(words, "")).expanduser().absolute()
            if not folder.is_dir():
                raise InputError(f"--config-dir: there is no folder {folder}.")
            folders.append(folder)
        elif flag in ("-m", "--multirun"):
            raise InputError(
                f"Leave out {flag}: a list of values is already an axis of one study, "
                "as in grid.n=100,200."
            )
        elif word.startswith("-"):
            raise InputError(f"Unknown option {word}. Settings are written key=value: see --help.")
        else:
            overrides.append(word)
    return overrides, folders


def _check_class(model: Any) -> None:
    if not (is_model(model) and dataclasses.is_dataclass(model)):
        raise InputError(f"{model!r} must be a dataclass that subclasses sdpstudy.Model.")
    missing = [name for name in ("name", "headline") if not hasattr(model, name)]
    if inspect.isabstract(model):
        missing += sorted(vars(model)["__abstractmethods__"])
    if missing:
        raise InputError(f"{model!r} must define {', '.join(missing)}.")
