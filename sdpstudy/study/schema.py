"""The keys of a study's configuration, their types and their ranges. conf/ has the defaults."""

from dataclasses import dataclass, field, fields
from typing import Any, cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sdpstudy.errors import InputError
from sdpstudy.study.catalog import choices, unknown


@dataclass
class SolverConfig:
    name: str
    tol: float | None = None
    max_iterations: int | None = None


@dataclass
class ClusterConfig:
    kind: str
    workers: int | None = None
    host: str | None = None
    interface: str | None = None
    dashboard: bool | int = False
    address: str | None = None
    wait: float = 60
    cores: int = 1
    memory: str | None = None
    walltime: str | None = None
    queue: str | None = None
    account: str | None = None
    job_extra_directives: list[str] | None = None
    job_script_prologue: list[str] | None = None


@dataclass
class Config:
    description: str
    trials: int
    seed: int
    store: str | None
    fixed_point: bool
    report: bool
    failure_probability: float
    trial_timeout: float | None
    retry_failed: bool
    solver: SolverConfig
    cluster: ClusterConfig
    # Their keys are the model's to define, so the grid checks them.
    model: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, Any] = field(default_factory=dict)


def validate(raw: dict[str, Any]) -> Config:
    """Check a composed configuration. Hydra's own `+key=` would let a mistyped key through."""
    _check_keys(raw)
    typed = {key: value for key, value in raw.items() if key not in ("grid", "model")}
    try:
        config = cast(Config, OmegaConf.to_object(OmegaConf.merge(Config, typed)))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}.") from None
    config.grid, config.model = raw.get("grid", {}), raw.get("model", {})

    solver, cluster = config.solver, config.cluster
    positive = {
        "trials": config.trials,
        "trial_timeout": config.trial_timeout,
        "solver.max_iterations": solver.max_iterations,
        "cluster.workers": cluster.workers,
        "cluster.cores": cluster.cores,
        "cluster.wait": cluster.wait,
    }
    for key, value in positive.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{key} must be a positive number, not {value}.")
    fractions = {"failure_probability": config.failure_probability, "solver.tol": solver.tol}
    for key, value in fractions.items():
        if value is not None and not 0 < value < 1:
            raise InputError(f"{key} must lie strictly between 0 and 1, not {value}.")
    if not 0 <= cluster.dashboard < 2**16:
        raise InputError("cluster.dashboard must be true, false or a port number.")
    if "://" in (config.store or ""):
        raise InputError(f"store must be a path on a file system, not {config.store}.")
    if cluster.host and cluster.interface:
        raise InputError("Give cluster.host or cluster.interface, not both.")
    return config


def keys_of(group: str, choice: str) -> list[str]:
    """The keys that mean something for one kind of solver or cluster."""
    return list(map(str, OmegaConf.load(choices(group)[choice])))


def _check_keys(raw: dict[str, Any]) -> None:
    known = [key.name for key in fields(Config)]
    for key in raw:
        if key not in known:
            for group in ("grid", "model"):
                if isinstance(raw.get(group), dict) and key in raw[group]:
                    value = str(raw[key]).strip("[]").replace(", ", ",")
                    raise InputError(f"Unknown key '{key}'. Did you mean {group}.{key}={value}?")
            hint = " A parameter of the model is set as grid.NAME=VALUE."
            raise InputError(unknown("key", str(key), known) + hint)
    for key in ("grid", "model", "solver", "cluster"):
        if not isinstance(raw.get(key, {}), dict):
            raise InputError(f"'{key}' holds named values: write {key}.NAME=VALUE.")
    for group, selector in (("solver", "name"), ("cluster", "kind")):
        files, chosen = choices(group), str(raw[group].get(selector))
        if chosen not in files:
            raise InputError(unknown(group, chosen, files))
        valid = [f"{group}.{key}" for key in keys_of(group, chosen)]
        for key in raw[group]:
            if f"{group}.{key}" not in valid:
                raise InputError(unknown(f"{group}={chosen} key", f"{group}.{key}", valid))
