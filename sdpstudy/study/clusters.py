"""Starting, watching and stopping the Dask cluster that a study asks for."""

import ipaddress
import logging
import os
import signal
import socket
import sys
import time
import types
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from multiprocessing import resource_tracker
from typing import Any

import dask
import psutil
from distributed import Client, LocalCluster, Nanny, Security

from sdpstudy.errors import InputError
from sdpstudy.study.config import Study
from sdpstudy.study.resources import local_workers
from sdpstudy.study.schema import ClusterConfig
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.trials import WORKER_VARIABLES, environment

LOOPBACK_PAGE = "127.0.0.1:0"

# Workers receive these too, from their nanny or through DASK_INTERNAL_INHERIT_CONFIG.
DASK_SETTINGS: dict[str, Any] = {
    # The driver retries lost batches itself, in a way that finds the trial at fault.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.scheduler.active-memory-manager.start": False,
    # A long call that holds the GIL is not a dead worker.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.worker.http.routes": [],
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.nanny.pre-spawn-environ": WORKER_VARIABLES,
}


class Cluster:
    """A client, with how many trials its workers can run at once."""

    def __init__(self, client: Client, config: ClusterConfig, is_ours: bool = True) -> None:
        self.client, self.config, self.is_ours = client, config, is_ours
        self.dashboard = client.dashboard_link if config.dashboard else None
        self.slots = 0
        self._next_look, self._last_seen = 0.0, time.monotonic()

    def tend(self) -> None:
        """Count the workers, and stop the run if none is left or to be expected."""
        now = time.monotonic()
        if now < self._next_look:
            return
        if self.client.status != "running":
            raise RunStopped("The connection to the Dask scheduler was lost.")
        self.slots = sum(self.client.nthreads().values())
        self._next_look = now + (1.0 if self.slots else 0.1)
        if self.slots:
            self._last_seen = now
        if reason := self.why_hopeless(now - self._last_seen):
            raise RunStopped(f"No workers are left: {reason}.")

    def why_hopeless(self, seconds_without_workers: float) -> str | None:
        if seconds_without_workers > self.config.wait:
            return f"there has been none for {self.config.wait:g} seconds (cluster.wait)"
        return None

    def note_result(self) -> None:
        """Called when a batch comes back."""


@contextmanager
def connect(study: Study, trials: int, client: Client | None = None) -> Iterator[Cluster]:
    """The cluster for `trials` trials of a study. What this starts, it also stops."""
    config = study.config.cluster
    with ExitStack() as stack:
        if client is not None:
            yield Cluster(client, config, is_ours=False)
            return
        stack.enter_context(_quiet())
        if config.kind == "existing":
            yield Cluster(stack.enter_context(_join(config)), config, is_ours=False)
            return
        pages: dict[str, Any] = (
            {} if config.dashboard else {"distributed.scheduler.http.routes": []}
        )
        stack.enter_context(dask.config.set(DASK_SETTINGS | pages))
        if config.kind == "local":
            yield _local(stack, config, min(trials, config.workers or local_workers(study)))
        else:
            from sdpstudy.study import slurm

            start = slurm.in_allocation if config.kind == "allocation" else slurm.from_login_node
            yield start(stack, study, trials)


def _local(stack: ExitStack, config: ClusterConfig, workers: int) -> Cluster:
    # Both last as long as the cluster does, because a nanny restarts a worker that dies.
    stack.enter_context(environment(WORKER_VARIABLES))
    stack.enter_context(_main_module_hidden())
    # Workers inherit this mask, so Ctrl-C reaches only the driver. The tracker would lift it.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        cluster = start_scheduler(
            stack, config, Security.temporary(), address(config) or "127.0.0.1", workers
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return Cluster(stack.enter_context(Client(cluster, set_as_default=False)), config)


class _Nanny(Nanny):
    def __init__(self, *args: Any, **options: Any) -> None:
        # An address for the worker's page would turn on its dashboard, and so import bokeh.
        super().__init__(*args, **options | {"dashboard": False})

    async def kill(self, *args: Any, **options: Any) -> None:
        # A worker holds nothing worth a graceful end, which would wait for its running trial.
        if self.pid:
            with suppress(psutil.Error):
                worker = psutil.Process(self.pid)
                for process in (worker, *worker.children(recursive=True)):
                    process.kill()
        await super().kill(*args, **options)


def start_scheduler(
    stack: ExitStack, config: ClusterConfig, security: Security, host: str, workers: int = 0
) -> LocalCluster:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        worker_class=_Nanny,
        memory_limit=0,  # near its limit a worker would pause, for ever and in silence
        host=host,
        protocol="tls://",
        security=security,
        silence_logs=logging.CRITICAL + 1,
        scheduler_kwargs=page_options(config),
        worker_dashboard_address=LOOPBACK_PAGE,
    )
    return stack.enter_context(cluster)


def page_options(config: ClusterConfig) -> dict[str, Any]:
    """Dask serves HTTP with no password, and on every interface unless it is told otherwise."""
    if config.dashboard is False or config.dashboard == 0:
        return {"dashboard": False, "dashboard_address": LOOPBACK_PAGE}
    if not find_spec("bokeh"):
        raise InputError("The dashboard needs bokeh: run `python -m pip install bokeh`.")
    port = 8787 if config.dashboard is True else config.dashboard
    return {"dashboard": True, "dashboard_address": f"127.0.0.1:{port}"}


def address(config: ClusterConfig) -> str | None:
    """The address that `cluster.host` or `cluster.interface` chooses for the scheduler."""
    if config.interface:
        interfaces = _interfaces()
        if config.interface not in interfaces:
            raise InputError(
                f"cluster.interface={config.interface} is not up with an IPv4 address here. "
                f"Choose from: {', '.join(interfaces)}."
            )
        return interfaces[config.interface]
    if config.host:
        try:
            socket.create_server((config.host, 0)).close()
        except OSError as error:
            raise InputError(
                f"cluster.host={config.host} is not an address of this machine ({error.strerror}). "
                f"Choose from: {', '.join(_interfaces().values())}."
            ) from None
    return config.host


def reachable_address() -> str:
    """An address of this machine for other hosts. Many map their own name to loopback."""
    outward = [ip for ip in _interfaces().values() if not ipaddress.ip_address(ip).is_loopback]
    if len(outward) > 1:
        with suppress(OSError):
            if (named := socket.gethostbyname(socket.gethostname())) in outward:
                return named
    return outward[0] if outward else "127.0.0.1"


def _interfaces() -> dict[str, str]:
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    return {
        name: entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in reversed(entries)
        if name in up and entry.family == socket.AF_INET
    }


def _join(config: ClusterConfig) -> Client:
    if not config.address:
        raise InputError("cluster=existing needs cluster.address, such as tls://node7:8786.")
    key = "scheduler_file" if os.path.isfile(config.address) else "address"
    where: dict[str, Any] = {key: config.address}
    try:
        return Client(**where, timeout=min(config.wait, 10), set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot join the scheduler at {config.address}: {error}. Check the address, and "
            "for tls:// the keys under distributed.comm.tls in Dask's configuration."
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs each lost worker with a traceback. Here that is routine, and dealt with."""
    names = [name for name in logging.root.manager.loggerDict if name.startswith("distributed")]
    loggers = [logging.getLogger(name) for name in (*names, "tornado", "asyncio")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Stop new processes from importing the user's script, which may have no `__main__` guard."""
    main = sys.modules["__main__"]
    stand_in = types.ModuleType("__main__")
    vars(stand_in).update(vars(main), __spec__=None, __file__=None)
    sys.modules["__main__"] = stand_in
    try:
        yield
    finally:
        sys.modules["__main__"] = main
