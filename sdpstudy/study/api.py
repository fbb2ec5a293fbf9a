"""Running a study from Python."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdpstudy.model import Model
from sdpstudy.study.config import load_study
from sdpstudy.study.layout import Status, is_done
from sdpstudy.study.runner import Progress, run_study
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.store import open_results, requested

if TYPE_CHECKING:
    import xarray


def run(
    study: str | Path | type[Model],
    overrides: Sequence[str] | Mapping[str, Any] = (),
    *,
    client: Any = None,
    progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> "xarray.Dataset":
    """Run, resume or extend a study, and return the grid that was asked for.

    `study` is a built-in name, the path of a YAML file or a model class. `overrides` are written
    as on the command line, and any key can also be a keyword; a dict in their place is the grid:

        run("ssbm", ["trials=5", "grid.n=50,100"])
        run(MyModel, grid={"n": [50, 100]}, trials=5, store="mine.zarr")

    `client` is a Dask client to use instead of starting a cluster. `progress` is called a few
    times a second. Failed trials give a warning, or `RunStopped` if no trial succeeded.
    """
    if isinstance(overrides, Mapping):
        settings, overrides = {"grid": overrides} | settings, ()
    arguments = overrides.split() if isinstance(overrides, str) else list(overrides)
    if isinstance(study, str | Path):
        loaded = load_study([f"+study={study}", *arguments], settings)
    else:
        loaded = load_study(arguments, settings, study)
    outcome = run_study(loaded, progress, client)

    everything = open_results(loaded.store)
    results = requested(everything)
    if failed := max(outcome.failed, int((results.status == Status.FAILED).sum())):
        message = (
            f"{failed} trials failed. `python -m sdpstudy status {loaded.store}` shows why, "
            f"and retry_failed=True runs them again.\n{outcome.last_failure}".rstrip()
        )
        if not is_done(results.status.values).any():
            raise RunStopped(message)
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if loaded.config.report:
        from sdpstudy import analysis

        analysis.write_report(
            everything, loaded.store, loaded.config.failure_probability, model=loaded.model
        )
    return results
