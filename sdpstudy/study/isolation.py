"""Trials in a child process, which can be killed at a time limit and can crash harmlessly.

A thread cannot be stopped, and Dask cannot tell which of a dead worker's tasks killed it. A
child gives both answers exactly, for a fraction of a millisecond a trial.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection, Pipe

from sdpstudy.study.layout import Status
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.trials import WORKER_VARIABLES, Job, Outcome

# A child left on somebody's long-lived worker by a killed driver ends by itself.
IDLE_SECONDS = 120


class Child:
    """Runs one trial at a time. Its process starts when needed, and again after each death."""

    def __init__(self, packed_job: bytes, timeout: float | None) -> None:
        self.packed_job, self.timeout = packed_job, timeout
        self.process: subprocess.Popen[bytes] | None = None
        self.closed = False

    def run(self, trial: int) -> Outcome:
        # One death may be another's doing, so a trial is blamed only for the second.
        for _ in range(2):
            try:
                if self.process is None or self.process.poll() is not None:
                    self._start()
                self.pipe.send((trial, self.timeout))
                if self.pipe.poll(self.timeout):
                    return self.pipe.recv()
                self._stop()
                cause = f"TimeoutError: the trial ran past trial_timeout={self.timeout:g} seconds"
                return Outcome(Status.FAILED, failure=cause)
            except (EOFError, ConnectionError):
                code = self._stop()
        how = f"exited with status {code}"
        if code < 0:
            how = f"was killed by {signal.Signals(-code).name}"
            how += ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return Outcome(Status.FAILED, failure=f"The trial killed its worker, which {how}")

    def close(self) -> None:
        self.closed = True
        if process := self.process:
            process.kill()
            process.wait()

    def _start(self) -> None:
        if self.closed:
            raise RunStopped("The run has ended.")
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-u",
                    "-m",
                    __name__,
                    str(theirs.fileno()),
                    str(os.getpid()),
                ],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | WORKER_VARIABLES,
                process_group=0,  # Ctrl-C is the driver's to handle
            )
        self.pipe.send_bytes(self.packed_job)
        if error := self.pipe.recv():  # loading the model does not count towards the time limit
            raise RunStopped(error)

    def _stop(self) -> int:
        assert self.process is not None
        self.process.kill()
        return self.process.wait()


def _serve(pipe: Connection) -> None:
    try:
        job = Job.unpack(pipe.recv_bytes())
    except RunStopped as error:
        pipe.send(str(error))
        return
    pipe.send(None)
    while pipe.poll(IDLE_SECONDS):
        trial, timeout = pipe.recv()
        # Should the parent be killed, the kernel still ends a trial that hangs.
        signal.setitimer(signal.ITIMER_REAL, timeout + 10 if timeout else 0)
        outcome = job.run(trial)
        signal.setitimer(signal.ITIMER_REAL, 0)
        pipe.send(outcome)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_die_with, args=(int(sys.argv[2]),), daemon=True).start()
    try:
        _serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit()
