"""A model with no mathematics. Files in $TOY_DIR make it misbehave without changing its draws."""

import ctypes
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from sdpstudy import ImpossibleCell, InputError, Model, Output, Record, estimator_option
from sdpstudy.model import file_parameter


@dataclass(frozen=True)
class Toy(Model):
    name = "toy"
    headline = "error"

    n: int = 5
    p: float = 0.5
    noise: str = "normal"
    weights: tuple[float, ...] = (1.0,)
    path: str | None = file_parameter()
    algorithms: tuple[str, ...] = estimator_option(("mean", "spectral"))
    pause: float = estimator_option(0.0)

    def __post_init__(self):
        if not 0 <= self.p <= 1:
            raise InputError(f"p must be a probability, not {self.p}.")
        if self.n < 2:
            raise ImpossibleCell("n must be at least 2.")

    def labels(self):
        return {"algorithm": self.algorithms}

    def outputs(self, options):
        return [
            Output("error", "error", ("algorithm",), better="lower"),
            Output("draw", "first draw"),
            Output("undefined", "always NaN"),
            *([Output("late", "late output")] if options.fixed_point else []),
        ]

    def trial(self, streams, options):
        if folder := os.environ.get("TOY_DIR"):
            self.misbehave(Path(folder), streams.trial)
        if self.pause:
            time.sleep(self.pause)
        rng = streams("noise")
        sample = self.p + rng.random(self.n)
        values = {
            "error": rng.random(len(self.algorithms)),
            "draw": sample[0],
            "undefined": float("nan"),
            "late": sample[1],
        }
        return Record(values, converged=sample[0] < 1.4, details={"sample": sample})

    def misbehave(self, folder, trial):
        with (folder / "calls").open("a") as log:
            network = os.stat("/proc/self/ns/net").st_ino if os.path.exists("/proc/self") else 0
            log.write(f"{os.getpid()} {self.n}/{self.p}/{trial} {time.time()} {network}\n")
        if (folder / "raise-always").exists():
            raise ZeroDivisionError("always")
        if (self.p, trial) != (0.2, 2):
            return
        if (folder / "raise").exists():
            raise ZeroDivisionError("no luck")
        if (folder / "hang").exists():
            ctypes.PyDLL(None).sleep(600)  # holds the GIL
        if (folder / "die").exists():
            os.kill(os.getpid(), signal.SIGKILL)
