"""The ways in which a run ends early. Finished trials are saved, and the same command resumes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# slurm/launch.sh asks for SIGUSR1 shortly before the time limit.
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)


class RunStopped(RuntimeError):
    """The run cannot go on, through no fault of its input. The message says why."""


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"Interrupted by {signal.Signals(number).name}.")
        self.number = number


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn the first signal into `Interrupted`, and let the saving that follows finish."""
    received = []

    def handle(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            raise Interrupted(number)

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in SIGNALS:
            # `nohup` asks for SIGHUP to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                previous[number] = signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
