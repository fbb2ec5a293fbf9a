"""The command line: which command is meant, and how its errors are shown."""

import os
import sys
from importlib import import_module

from sdpstudy.errors import InputError
from sdpstudy.study.stopping import RunStopped

COMMANDS = ("list", "plan", "status", "report", "export", "replay", "solve", "init", "check")

HELP = """\
Certified Monte Carlo studies of semidefinite estimators on noisy graphs.

usage: python -m sdpstudy +study=NAME [key=value ...]    run, resume or extend a study
       python -m sdpstudy COMMAND ...                    each command has its own --help

commands:
  list                       the built-in studies
  plan +study=NAME ...       trials left, CPU hours and memory, from a short pilot
  status STORE               how far a study has come, and why trials failed
  report STORE               write the HTML report, figures and tables
  export STORE FILE.csv      one tidy row per result
  replay STORE eta=0.2 ...   run one trial alone, and check it against the store
  solve PROBLEM FILE         estimate on your own graph: signed, communities, sync, maxcut
  init DIR                   copy out launch.sh, an example study and the notebooks
  check +study=FILE.yaml     test your own model

keys:
  +study=NAME|FILE.yaml      a built-in study, or your own
  grid.PARAMETER=1,2,3       one value, a list or 'range(0,1,0.1)', for any scalar parameter
  model.PARAMETER=VALUE      what cannot be an axis: proportions, a matrix, a file
  trials=40  seed=0  store=results/NAME.zarr
  fixed_point=true|false  report=true|false  failure_probability=0.1
  solver=auto|scs|clarabel  solver.tol=  solver.max_iterations=
  cluster=local|serial|allocation|slurm|existing  cluster.workers=  cluster.dashboard=true
  trial_timeout=SECONDS  retry_failed=true

options:
  --cfg job                  print the configuration, with every key, and run nothing
  --config-dir DIR           also look in DIR/study, DIR/model and DIR/cluster
  --version

example: python -m sdpstudy +study=ssbm grid.n=100,200 trials=80
exit status: 0 complete, 2 bad input, otherwise trials failed or the run was stopped
"""


def main(argv: list[str] | None = None) -> int:
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except (InputError, RunStopped) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `sdpstudy list | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _dispatch(argv: list[str]) -> int:
    if argv and argv[0] in COMMANDS:
        return import_module(f"sdpstudy.cli.{argv[0]}").main(argv[1:])
    if not argv or {"-h", "--help"} & set(argv) or argv == ["help"]:
        print(HELP, end="")
        return 0
    if argv == ["--version"]:
        from importlib.metadata import version

        print("sdpstudy", version("sdpstudy"))
        return 0
    if "=" not in argv[0] and not argv[0].startswith(("-", "~")):
        from sdpstudy.study.catalog import choices, unknown

        if argv[0] in choices("study") or argv[0].endswith(".yaml"):
            raise InputError(f"To run a study, write +study={argv[0]}.")
        raise InputError(unknown("command", argv[0], COMMANDS) + " Or run +study=NAME.")
    return import_module("sdpstudy.cli.run").main(argv)
