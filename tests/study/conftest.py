import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import xarray as xr

import sdpstudy
from sdpstudy.cli.main import main


class Lab:
    """A working folder with the toy study in it, outside the checkout."""

    study = "+study=my model/toy.yaml"
    store = Path("results/toy.zarr")

    def __init__(self, folder, capsys):
        self.folder, self.capsys, self.processes = folder, capsys, []

    def run(self, *overrides, **settings):
        """Run in this process, serially unless told otherwise."""
        return sdpstudy.run("my model/toy.yaml", ["cluster=serial", *overrides], **settings)

    def command(self, *arguments):
        """The exit status and the output of the command line, called in this process."""
        status = main(list(arguments))
        output = self.capsys.readouterr()
        return status, output.out + output.err

    def start(self, *overrides, prefix=()):
        """The real command, as the leader of a process group, as in a shell."""
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "sdpstudy", self.study, *overrides],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def finish(self, process):
        output, _ = process.communicate(timeout=180)
        return process.returncode, output

    def calls(self):
        """(process id, trial's name, time, network namespace) for each trial that has begun."""
        log = self.folder / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        return [(int(pid), name, float(at), net) for pid, name, at, net in map(str.split, lines)]

    def wait(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)
        return result

    def wait_for_calls(self, count):
        self.wait(lambda: len(self.calls()) >= count)

    def wait_until_gone(self, processes):
        def is_gone(process):
            with suppress(psutil.NoSuchProcess):
                return process.status() == psutil.STATUS_ZOMBIE
            return True

        self.wait(lambda: all(map(is_gone, processes)), 30)

    def assert_undisturbed(self, *overrides):
        """The store equals that of one quiet run, which need not pause."""
        found = sdpstudy.open_results(self.store).drop_vars("pause")
        expected = self.run(*overrides, "grid.pause=0", "store=undisturbed.zarr")
        xr.testing.assert_equal(found, expected.drop_vars("pause"))

    def snapshot(self):
        return {file: file.read_bytes() for file in self.store.rglob("*") if file.is_file()}


@pytest.fixture
def lab(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).parent / "toy", tmp_path / "my model")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOY_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Files written after this process began would be suspected of change on every run.
    for file in (tmp_path / "my model").iterdir():
        os.utime(file, (0, 0))
    lab = Lab(tmp_path, capsys)
    yield lab
    for process in lab.processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
