"""A run's view of its store: which trials are left, and where their results go.

A run numbers its trials `cell * trials + trial` over the grid that it asks for, which may be
only a part of the store's. The driver is the only writer.
"""

import dataclasses
import json
import math
import time
from typing import Any

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.study.compatibility import attributes, check_compatible
from sdpstudy.study.config import Study
from sdpstudy.study.files import replacing, writing
from sdpstudy.study.grid import Axes, merge_values
from sdpstudy.study.layout import BOOKKEEPING, Layout, Status, check_size, is_done, shape_of
from sdpstudy.study.store import Store, create
from sdpstudy.study.trials import Results

FLUSH_SECONDS = 2.0


class Ledger:
    """Opens the study's store, creating or growing it as needed. The caller holds the lock."""

    def __init__(self, study: Study) -> None:
        self.study = study
        old, old_axes, axes = _earlier(study)
        with writing(study.store):
            self.store = _prepare(study, old, old_axes, axes)
        self.cells = self.store.layout.locate(axes)
        self.output_sets = self.store.attribute("output_sets")
        self.status = self.store.part("status", self.cells, study.config.trials)
        self.output_set = self.store.part("output_set", self.cells, study.config.trials)
        self.unsaved: list[Results] = []
        self.next_flush = time.monotonic() + FLUSH_SECONDS

        skipped = np.flatnonzero(_impossible(study) & (self.status == Status.NOT_RUN))
        self.status[skipped] = Status.SKIPPED
        self._write("status", skipped, self.status[skipped])

    def pending(self) -> np.ndarray:
        return _pending(self.study, self.status, self.output_set, self.output_sets)

    def add(self, results: Results) -> None:
        self.unsaved.append(results)

    def flush_if_due(self) -> None:
        start = time.monotonic()
        if self.unsaved and start >= self.next_flush:
            self.flush()
            # A slow file system is written to less often, so that workers are still fed.
            self.next_flush = start + max(FLUSH_SECONDS, 5 * (time.monotonic() - start))

    def flush(self) -> None:
        """Write values, and only then the status that vouches for them. Safe to repeat."""
        if not self.unsaved:
            return
        results = Results.join(self.unsaved)
        trials, done = results.trials, is_done(results.status)
        had_results = is_done(self.status[trials])
        held = np.where(had_results, self.output_set[trials], 0)

        column = 0
        for output in self.study.outputs:
            shape = shape_of(output, self.study.labels)
            block = results.values[:, column : column + math.prod(shape)]
            column += math.prod(shape)
            new = done & np.array([output.name not in names for names in self.output_sets])[held]
            self._write(output.name, trials[new], block[new].reshape(-1, *shape))

        explained = trials[~done | (self.status[trials] != Status.NOT_RUN)]  # or to be cleared
        causes = [results.failures.get(trial, "") for trial in explained.tolist()]
        self._write("traceback", explained, np.array(causes, "T"))
        # A trial that fails while gaining an output keeps the results that it had.
        status = np.where(had_results & ~done, self.status[trials], results.status)
        self._write("status", trials, status)
        asked = {output.name for output in self.study.outputs}
        grown = np.array([self.output_sets.index(sorted({*s, *asked})) for s in self.output_sets])
        self._write("output_set", trials[done], grown[held[done]])
        self.unsaved = []
        self.status[trials], self.output_set[trials[done]] = status, grown[held[done]]

    def _write(self, name: str, trials: np.ndarray, values: np.ndarray) -> None:
        if len(trials):
            cell, trial = np.divmod(trials, self.study.config.trials)
            with writing(self.study.store):
                self.store.write(name, self.cells[cell], trial, values)


def _earlier(study: Study) -> tuple[Store | None, Axes, Axes]:
    """The store to add to, if there is one, with its axes and the study's."""
    path = study.store
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        old = Store.open(path)
        try:
            return old, *check_compatible(study, old)
        except InputError:
            # A false start, with no result in it, need not stand in the way of a second try.
            if is_done(old.read("status")).any():
                raise
            _check_nothing_foreign(old)
    return None, {}, study.grid.axes


def pending_trials(study: Study) -> np.ndarray:
    """Which trials a run would compute, found without writing anything."""
    trials = study.config.trials
    status = np.zeros((study.grid.size, trials), np.int8)
    held = np.zeros(status.shape, np.int16)
    output_sets: list[list[str]] = [[]]
    old, old_axes, axes = _earlier(study)
    if old:
        layout = _union(study, old, old_axes, axes)
        _, here, there = np.intersect1d(
            layout.locate(axes), layout.locate(old_axes), return_indices=True
        )
        shared = min(trials, old.layout.trials)
        for name, array in (("status", status), ("output_set", held)):
            array[here, :shared] = old.part(name, there, shared).reshape(-1, shared)
        output_sets = old.attribute("output_sets")
    return _pending(study, status.ravel(), held.ravel(), output_sets)


def _impossible(study: Study) -> np.ndarray:
    cells = np.zeros(study.grid.size, bool)
    cells[list(study.impossible)] = True
    return np.repeat(cells, study.config.trials)


def _pending(
    study: Study, status: np.ndarray, held: np.ndarray, output_sets: list[list[str]]
) -> np.ndarray:
    asked = {output.name for output in study.outputs}
    lacking = np.array([not asked <= set(names) for names in output_sets])[held]
    settled = np.where(is_done(status), ~lacking, status == Status.FAILED)
    if study.config.retry_failed:
        settled &= status != Status.FAILED
    return (~settled & ~_impossible(study)).reshape(study.grid.size, -1)


def _union(study: Study, old: Store | None, old_axes: Axes, axes: Axes) -> Layout:
    outputs = {output.name: output for output in study.outputs}
    if old is None:
        return Layout(axes, study.config.trials, outputs, study.labels)
    layout = Layout(
        {name: merge_values(name, [*values, *old_axes[name]]) for name, values in axes.items()},
        max(study.config.trials, old.layout.trials),
        outputs | old.layout.outputs,
        study.labels | old.layout.labels,
    )
    check_size(layout.axes, layout.trials, list(layout.outputs.values()), layout.labels)
    return layout


def _prepare(study: Study, old: Store | None, old_axes: Axes, axes: Axes) -> Store:
    layout = _union(study, old, old_axes, axes)
    attrs = attributes(study, axes)
    output_sets: list[Any] = old.attribute("output_sets") if old else [[]]
    for names in list(output_sets):
        grown = sorted({*names, *(output.name for output in study.outputs)})
        output_sets += [grown] if grown not in output_sets else []
    attrs["output_sets"] = json.dumps(output_sets)

    # A run over the whole grid sets the order of dimensions, however the store has grown.
    if (
        old
        and layout == old.layout
        and (axes != layout.axes or [*layout.sizes] == [*old.layout.sizes])
    ):
        for name in (*layout.outputs, "traceback"):
            old.read(name)  # damage is reported before anything is written
        store = Store.open(study.store, "r+")
        if any(store.group.attrs.get(key) != value for key, value in attrs.items()):
            store = dataclasses.replace(store, group=store.group.update_attributes(attrs))
        return store

    def fill(name: str, array: np.ndarray) -> None:
        if old and (name in old.layout.outputs or name in BOOKKEEPING):
            array[layout.locate(old_axes), : old.layout.trials] = old.layout.by_cell(old.read(name))

    if old:
        _check_nothing_foreign(old)
    with replacing(study.store) as draft:
        create(draft, layout, attrs, fill)
    return Store.open(study.store, "r+")


def _check_nothing_foreign(store: Store) -> None:
    layout = store.layout
    own = {"zarr.json", "trial", *BOOKKEEPING, *layout.axes, *layout.labels, *layout.outputs}
    for entry in store.path.iterdir():
        if entry.name not in own and entry.suffix != ".partial" and entry.name[0] != ".":
            raise InputError(f"Growing the store would lose {entry}. Move it elsewhere first.")
