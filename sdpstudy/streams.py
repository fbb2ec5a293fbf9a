"""The random streams of one trial."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Streams:
    """Independent generators, named by purpose, that depend on nothing but these fields.

    `parameters` holds the data-generating parameters that differ from their defaults, in the
    canonical form of `Model.draw_parameters`.
    """

    seed: int
    model: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    trial: int = 0

    def __call__(self, purpose: str) -> np.random.Generator:
        """A generator at the start of this trial's stream for `purpose`, anew on each call."""
        return generator(_digest(self.seed, self.model, self.parameters, self.trial, purpose))

    def shared_seed(self, purpose: str) -> int:
        """A seed for `generator` that is the same in every cell and trial of the study.

        Being hashable, it can key a cache of what trials share, such as a fixed graph.
        """
        return _digest(self.seed, self.model, purpose)


def generator(seed: int) -> np.random.Generator:
    # Named, because `default_rng` may change its bit generator between NumPy releases.
    return np.random.Generator(np.random.PCG64(seed))


def _digest(*key: Any) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(key, sort_keys=True).encode()).digest())
