"""From a command line to one configuration, through Hydra."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from os.path import isfile
from pathlib import Path
from typing import Any, cast

import numpy as np
import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sdpstudy.errors import InputError
from sdpstudy.model import canonical
from sdpstudy.study.catalog import CONF, choices, unknown
from sdpstudy.study.grid import MAX_CELLS

GROUPS = ("model", "solver", "cluster")


def compose_config(
    overrides: Sequence[str], folders: Sequence[Path], settings: Mapping[str, Any]
) -> tuple[dict[str, Any], Path | None]:
    """The resolved configuration, and the study file that it came from.

    `folders` are further config directories. `settings` are overrides given as Python values.
    """
    groups, values, removals = _sort_overrides(overrides, settings)
    file = _find_study(groups.pop("study"), folders) if "study" in groups else None
    # OmegaConf would spend minutes on the nodes of an axis that is then refused as too long.
    long_axes = [
        key
        for key, value in values.items()
        if key.startswith("grid.") and isinstance(value, list) and len(value) > 100
    ]
    try:
        config = _compose(file, groups, folders)
        for key in removals:
            parent, _, name = key.rpartition(".")
            if parent not in ("grid", "model") or name not in config.get(parent, {}):
                raise InputError(f"Cannot remove {key}: ~ takes a grid or model key that is set.")
            del config[parent][name]
        for key, value in values.items():
            if key.startswith("model.") and key.removeprefix("model.") in config.grid:
                raise InputError(f"{key} is an axis of this study: write grid.{key[6:]}= instead.")
            OmegaConf.update(config, key, None if key in long_axes else value, force_add=True)
        resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        cause = re.split(r"\n\s*(?:full_key|Config search path)", str(error))[0].strip()
        raise InputError(f"The configuration cannot be composed: {cause}") from None
    for key in long_axes:
        resolved["grid"][key.removeprefix("grid.")] = values[key]
    return resolved, file


def _sort_overrides(
    overrides: Sequence[str], settings: Mapping[str, Any]
) -> tuple[dict[str, str], dict[str, Any], list[str]]:
    groups, values, removals = {}, {}, []
    for override in overrides:
        key, equals, text = override.lstrip("+~").partition("=")
        if override.startswith("~"):
            removals.append(key)
        elif not equals:
            raise InputError(f"Expected key=value, such as +study=NAME, but got '{override}'.")
        elif key in ("study", *GROUPS):
            groups[key] = text.strip("'\"")
        else:
            values[key] = _parse(key, text)
    for key, value in settings.items():
        if key in GROUPS and isinstance(value, str):
            groups[key] = value
        elif isinstance(value, Mapping):
            values |= {f"{key}.{name}": _plain(item) for name, item in value.items()}
        else:
            values[key] = _plain(value)
    return groups, values, removals


def _parse(key: str, text: str) -> Any:
    """Hydra's value grammar. A sweep becomes a list, since here it is an axis and not a job."""
    # Hydra would want quotes around a path with a comma, a bracket or an accent in it.
    is_path = key == "store" or "/" in text or (key.startswith("model.") and isfile(text))
    if is_path and text != "null" and not text.startswith(("'", '"', "[", "{")):
        return text
    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
        if override.is_sweep_override():
            return list(islice(override.sweep_iterator(), MAX_CELLS + 1))
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"Cannot read {key}={text}: {cause}. Write one value, a list such as 1,2,3, "
            "or 'range(0,1,0.1)'."
        ) from None
    return override.value()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range | set):
        return [_plain(item) for item in islice(value, MAX_CELLS + 1)]
    return str(value) if isinstance(value, Path) else value


def _find_study(name: str, folders: Sequence[Path]) -> Path:
    named = choices("study", folders)
    if name in named:
        return named[name]
    for file in (Path(name).expanduser(), Path(f"{name}.yaml").expanduser()):
        if file.is_file():
            return file.absolute()
    if "/" in name or name.endswith((".yaml", ".yml")):
        raise InputError(f"There is no study file {name}.")
    raise InputError(unknown("study", name, named) + " Or give the path of a YAML file.")


def _read_study(file: Path) -> DictConfig:
    for token in yaml.scan(file.read_bytes()):
        plain = isinstance(token, yaml.ScalarToken) and token.plain
        if plain and re.fullmatch(r"[\d.]+(:[\d.]+)+", token.value):
            raise InputError(
                f"{file}, line {token.start_mark.line + 1}: YAML may read {token.value} as one "
                "number in base 60. Write a range as ${range:START,STOP,STEP} and a time in quotes."
            )
    if not isinstance(yaml.safe_load(file.read_bytes()), dict):
        raise InputError(f"{file} is not a study: it should hold keys such as model and grid.")
    return cast(DictConfig, OmegaConf.load(file))


def _compose(file: Path | None, groups: dict[str, str], folders: Sequence[Path]) -> DictConfig:
    overrides = []
    if file:
        # Registered by hand, a file needs no `@package` header and may share a built-in's name.
        study = _read_study(file)
        named = [group for group in GROUPS if isinstance(study.get(group), str)]
        groups = {group: study.pop(group) for group in named} | groups
        ConfigStore.instance().store("_chosen_", study, group="study", package="_global_")
        overrides.append("+study=_chosen_")
    for group, name in groups.items():
        if name not in choices(group, folders):
            raise InputError(unknown(group, name, choices(group, folders)))
        overrides.append(f"{group}={name}")
    if folders:
        paths = ",".join(f"'file://{folder}'" for folder in folders)
        overrides.append(f"hydra.searchpath=[{paths}]")

    OmegaConf.register_new_resolver("range", _inclusive_range, replace=True)
    hydra = GlobalHydra.instance()
    callers, hydra.hydra = hydra.hydra, None  # `run` may be called from a Hydra application
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = compose("config", overrides)
    finally:
        GlobalHydra.instance().hydra = callers
    OmegaConf.set_struct(config, False)
    return config


def _inclusive_range(start: float, stop: float, step: float = 1) -> list[float]:
    count = math.floor((stop - start) / step + 1e-9) + 1 if step else 0
    if not 0 < count <= MAX_CELLS:
        raise ValueError(f"a range must have from 1 to {MAX_CELLS:,} values, not {count:,}")
    # Rounding relative to the step makes -0.3 + 3 * 0.1 exactly 0.
    digits = 9 - math.floor(math.log10(abs(step)))
    return [canonical(round(start + index * step, digits)) for index in range(count)]
