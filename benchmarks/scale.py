"""How well the runner feeds its workers, and what a million trials cost it.

    python benchmarks/scale.py [busy] [workers] [million] [batches] [start] [--seconds 40]

Every study here runs through the real command, in a temporary folder. Run nothing beside it.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from sdpstudy import Model, Output, Record


@dataclass(frozen=True)
class Spin(Model):
    """Holds the interpreter for a given CPU time, which is the worst case for a worker's I/O."""

    name = "spin"
    headline = "x"

    seconds: float = 0.0
    cell: int = 0

    def outputs(self, options):
        return [Output("x", "x")]

    def trial(self, streams, options):
        end = time.thread_time() + self.seconds
        while time.thread_time() < end:
            pass
        return Record({"x": streams("x").random()})


def drive(arguments):
    """Be the command, and then print what it cost as the last line."""
    from sdpstudy.cli import display, main
    from sdpstudy.study import backlog

    backlog.MAX_BATCH = int(os.environ.get("MAX_BATCH", backlog.MAX_BATCH))
    marks = []

    def observe(self, progress):
        if progress.finished:
            marks.append({"cpu": time.process_time(), **vars(progress)})

    display.ProgressDisplay.__call__ = observe
    status = main.main(arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps({"megabytes": megabytes, "marks": marks[:1] + marks[-1:]}))
    return status


def timed(*arguments, **options):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    return time.perf_counter() - start, done


def study(store, *arguments, **variables):
    """Wall time is the whole command's, with its imports, start-up and summary."""
    spin = ["model._target_=scale.Spin"] if "+" not in arguments[0] else []
    command = [__file__, "--drive", *spin, f"store={store}", "report=false", *arguments]
    wall, done = timed(*command, env=os.environ | variables)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return {"wall": wall} | json.loads(done.stdout.splitlines()[-1])


def driver_cost(run, unit):
    first, last = run["marks"]
    return (last["cpu"] - first["cpu"]) / (last[unit] - first[unit])


def busy(seconds):
    for length in (0.005, 1.0):
        trials = f"trials={round(seconds / length)}"
        run = study(f"busy{length}", f"grid.seconds={length}", "grid.cell=0,1", trials, TWO)
        share = run["marks"][-1]["seconds_in_trials"] / (2 * run["wall"])
        cpu = seconds / run["wall"]
        print(
            f"{length:g} s trials: two workers spend {share:.1%} of {run['wall']:.1f} s in trials, "
            f"and have a core for {cpu:.1%} (target 90%)"
        )


def workers(seconds):
    spin = ["grid.seconds=0.02", "grid.cell=0,1", f"trials={round(seconds / 0.02)}"]
    signed = ["+study=ssbm", f"trials={max(1, round(seconds / 4))}"]
    study("compile", "+study=ssbm", "trials=1", "grid.eta=0.2", "cluster=serial")
    for name, arguments in (("20 ms trials", spin), (" ".join(signed), signed)):
        one, two = (
            study(f"{name[:2]}{count}", *arguments, f"cluster.workers={count}")["wall"]
            for count in (1, 2)
        )
        print(
            f"{name}: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times (target 1.8)"
        )


def million(seconds):
    arguments = ["million", "grid.cell=range(1000)", "trials=1000", TWO]
    run, again = study(*arguments), study(*arguments)
    files = sum(path.is_file() for path in Path("million").rglob("*"))
    print(
        f"A million trivial trials: {run['wall']:.1f} s, driver {run['megabytes']:.0f} MB "
        f"(target 1000) and {1e6 * driver_cost(run, 'finished'):.1f} µs a trial, {files} files "
        f"(target 2000); the same command again takes {again['wall']:.1f} s"
    )


def batches(seconds):
    cost = driver_cost(study("batches", "trials=3000", TWO, MAX_BATCH="1"), "batches")
    print(
        f"A batch costs the driver and scheduler {1e3 * cost:.1f} ms of CPU: at one batch a worker "
        f"every 2 s, half a core feeds {1 / cost:.0f} workers"
    )


def start(seconds):
    commands = {
        "import numpy, hydra": ["-c", "import numpy, hydra"],
        "--help": ["-m", "sdpstudy", "--help"],
        "list": ["-m", "sdpstudy", "list"],
        "a mistyped key": ["-m", "sdpstudy", "+study=ssbm", "trails=3"],
        "an impossible value": ["-m", "sdpstudy", "+study=ssbm", "grid.eta=1.2"],
    }
    for name, command in commands.items():
        print(f"{name}: {min(timed(*command)[0] for _ in range(5)):.2f} s")
    for name in ("a study of two trivial trials", "the same, finished"):
        print(f"{name}: {study('start', 'trials=2', TWO)['wall']:.2f} s")


TWO = "cluster.workers=2"
PARTS = {part.__name__: part for part in (busy, workers, million, batches, start)}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--drive"]:
        sys.exit(drive(sys.argv[2:]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--seconds", type=float, default=40, help="of trials, for each worker")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in options.parts or PARTS:
            PARTS[part](options.seconds)
