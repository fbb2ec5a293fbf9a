"""The files beside a store: its lock, and the two folders through which it is replaced."""

import json
import os
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from pathlib import Path
from typing import Any

import psutil

from sdpstudy.errors import InputError
from sdpstudy.study.stopping import RunStopped

HEARTBEAT_SECONDS = 10


def beside(store: Path, role: str) -> Path:
    store = store.resolve()
    return store.with_name(f".{store.name}.{role}")


@contextmanager
def writing(store: Path) -> Iterator[None]:
    """Explain a write that fails. Each file is replaced atomically, so none is half written."""
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"Cannot write to {store}: {error.strerror or error}. What was saved before is intact. "
            "Make room, or move the store and give its new place with store=."
        ) from error


@contextmanager
def replacing(store: Path) -> Iterator[Path]:
    """Give a folder to fill, which then takes the store's place. `recover` mends a crash."""
    store, draft = store.resolve(), beside(store, "draft")
    try:
        yield draft
        if store.exists():
            store.rename(beside(store, "previous"))
        draft.rename(store)
    finally:
        recover(store)


def recover(store: Path) -> None:
    draft, previous = beside(store, "draft"), beside(store, "previous")
    shutil.rmtree(draft, ignore_errors=True)
    if previous.exists():
        # Renamed before it is deleted, so that a folder of this name is always a whole store.
        previous.rename(draft if store.exists() else store.resolve())
        shutil.rmtree(draft, ignore_errors=True)


def writer(store: Path) -> str | None:
    """The run that is writing to the store now, in words."""
    lock = beside(store, "lock")
    try:
        owner, age = json.loads(lock.read_text()), time.time() - lock.stat().st_mtime
        if owner["host"] == socket.gethostname():
            process = psutil.Process(owner["pid"])
            alive = process.status() != psutil.STATUS_ZOMBIE
            alive &= abs(process.create_time() - owner["started"]) < 2
        else:
            requeued = owner["job"] and owner["job"] == os.environ.get("SLURM_JOB_ID")
            alive = age < 6 * HEARTBEAT_SECONDS and not (
                requeued and _restarts() > owner["restarts"]
            )
    except (OSError, ValueError, psutil.Error):
        return None
    job = f" (Slurm job {owner['job']})" if owner["job"] else ""
    return f"process {owner['pid']} on {owner['host']}{job}" if alive else None


def _restarts() -> int:
    return int(os.environ.get("SLURM_RESTART_COUNT", 0))


@contextmanager
def locked(store: Path) -> Iterator[None]:
    """Be the store's only writer.

    The kernel frees a `flock` when its process dies. Some cluster file systems lock within a
    node only, or not at all, so the file also names its owner, who keeps touching it.
    """
    lock = beside(store, "lock")
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        file = lock.open("ab", buffering=0)
    except OSError as error:
        raise InputError(
            f"Cannot write beside {store}: {error.strerror}. Choose another place with store=."
        ) from None
    with file:
        if not _take(file, lock) or writer(store):
            raise InputError(
                f"Another run is writing to {store}: {writer(store) or 'it is just starting'}. "
                "Wait for it, or choose another store with store=."
            )
        released = threading.Event()
        try:
            owner = {
                "host": socket.gethostname(),
                "pid": os.getpid(),
                "started": psutil.Process().create_time(),
                "job": os.environ.get("SLURM_JOB_ID"),
                "restarts": _restarts(),
            }
            with writing(store):
                file.truncate(0)
                file.write(json.dumps(owner).encode())
                recover(store)
            threading.Thread(target=_keep_fresh, args=(lock, released), daemon=True).start()
            yield
        finally:
            released.set()
            lock.unlink(missing_ok=True)


def _take(file: Any, lock: Path) -> bool:
    try:
        flock(file, LOCK_EX | LOCK_NB)
        # The last owner may have removed the file after we opened it.
        return os.path.samestat(os.fstat(file.fileno()), lock.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # this file system has no locks
        return True


def _keep_fresh(lock: Path, released: threading.Event) -> None:
    while not released.wait(HEARTBEAT_SECONDS):
        with suppress(OSError):
            os.utime(lock)
