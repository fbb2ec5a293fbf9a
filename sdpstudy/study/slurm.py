"""Workers on Slurm: as tasks of the job that we run in, or as jobs of their own."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from math import ceil
from pathlib import Path

import dask
from distributed import Client, Security

from sdpstudy.errors import InputError
from sdpstudy.study import clusters
from sdpstudy.study.clusters import Cluster
from sdpstudy.study.config import Study
from sdpstudy.study.files import beside, writing
from sdpstudy.study.resources import memory_per_task
from sdpstudy.study.schema import ClusterConfig
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.trials import WORKER_VARIABLES

# Slurm enforces the memory limit. Dask's own would pause a worker for ever.
_WORKER_OPTIONS = [
    *("--memory-limit", "0", "--death-timeout", "60"),
    *("--no-dashboard", "--dashboard-address", clusters.LOOPBACK_PAGE),
]
SQUEUE_SECONDS = 5


class Allocation(Cluster):
    def __init__(
        self, client: Client, config: ClusterConfig, srun: subprocess.Popen[bytes], log: Path
    ) -> None:
        super().__init__(client, config)
        self.srun, self.log = srun, log

    def why_hopeless(self, seconds_without_workers: float) -> str | None:
        ended = self.srun.poll() is not None
        reason = "srun has ended" if ended else super().why_hopeless(seconds_without_workers)
        return reason and f"{reason}. Their log is {self.log}"


def in_allocation(stack: ExitStack, study: Study, trials: int) -> Cluster:
    """Start one worker for each task of this job. A nanny restarts a worker that dies."""
    if "SLURM_JOB_ID" not in os.environ:
        raise InputError(
            "cluster=allocation works inside a Slurm job. Submit `sbatch slurm/launch.sh "
            "+study=...`, or use cluster=slurm from a login node."
        )
    client, variables, logs = _start_scheduler(stack, study)
    config, log = study.config.cluster, logs / f"workers-{os.environ['SLURM_JOB_ID']}.log"
    # The loss of one worker or node must not end the others.
    command = ["srun", "--export=ALL", "--kill-on-bad-exit=0", "--wait=0", "--no-kill", "--label"]
    tasks = config.workers or int(os.environ.get("SLURM_NTASKS") or _task_slots())
    nodes = min(tasks, int(os.environ["SLURM_JOB_NUM_NODES"]))
    command += [f"--ntasks={tasks}", f"--nodes={nodes}"]
    if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):  # srun does not inherit it
        command.append(f"--cpus-per-task={cpus}")
    command += [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
    with log.open("ab") as output:
        srun = subprocess.Popen(
            [*command, "--nthreads", "1", *_WORKER_OPTIONS],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # An interactive shell is itself a step, and would hold the job's CPUs.
            env=os.environ | variables | {"SLURM_OVERLAP": "1"},
            process_group=0,
        )
    stack.callback(srun.wait)
    stack.callback(srun.terminate)
    return Allocation(client, config, srun, log)


def _task_slots() -> int:
    """The tasks that fit in a job that did not say how many it has. Slurm writes `4(x2),3`."""
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ["SLURM_TASKS_PER_NODE"])
    return sum(int(tasks) * int(nodes or 1) for tasks, nodes in groups)


class WorkerJobs(Cluster):
    """Keeps a number of jobs in the queue, for as long as they bring results."""

    def __init__(
        self, client: Client, config: ClusterConfig, script: str, wanted: int, logs: Path
    ) -> None:
        super().__init__(client, config)
        self.script, self.wanted, self.logs = script, wanted, logs
        self.jobs: set[str] = set()
        self.ended_in_vain = 0
        self._next_squeue = time.monotonic() + SQUEUE_SECONDS

    def submit(self) -> None:
        log = f"{str(self.logs).replace('%', '%%')}/worker-%j.log"
        while len(self.jobs) < self.wanted:
            answer = _slurm("sbatch", "--parsable", f"--output={log}", script=self.script)
            self.jobs.add(answer.strip().partition(";")[0])

    def cancel(self) -> None:
        if self.jobs:
            with suppress(RunStopped):  # without their scheduler, workers end by themselves
                _slurm("scancel", *self.jobs)

    def note_result(self) -> None:
        self.ended_in_vain = 0

    def why_hopeless(self, seconds_without_workers: float) -> str | None:
        is_short = self.slots < self.wanted * self.config.cores
        if is_short and time.monotonic() > self._next_squeue:
            self._next_squeue = time.monotonic() + SQUEUE_SECONDS
            with suppress(RunStopped):  # a busy controller is asked again later
                queued = _slurm("squeue", "--noheader", "--format=%A", f"--user={os.getuid()}")
                self.ended_in_vain += len(self.jobs - set(queued.split()))
                self.jobs &= set(queued.split())
            if self.ended_in_vain < 3 * self.wanted:
                try:
                    self.submit()
                except RunStopped as error:
                    return None if self.jobs else str(error)
        if self.jobs:
            return None
        return (
            f"{self.ended_in_vain} jobs in a row ended without a result. They may not reach this "
            f"node (cluster.interface), or need more time or memory. Their logs are in {self.logs}"
        )


def from_login_node(stack: ExitStack, study: Study, trials: int) -> Cluster:
    """Submit worker jobs, whose script dask-jobqueue writes."""
    if not shutil.which("sbatch"):
        raise InputError("cluster=slurm needs Slurm's sbatch, which is not on the path here.")
    config = study.config.cluster
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread():
        raise InputError("dask-jobqueue, and so cluster=slurm, works only in the main thread.")
    from dask_jobqueue.slurm import SLURMJob

    signal.signal(signal.SIGINT, handler)  # that import makes Ctrl-C exit with status 0

    client, variables, logs = _start_scheduler(stack, study)
    exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    prologue = config.job_script_prologue or dask.config.get("jobqueue.slurm.job-script-prologue")
    memory = config.memory or str(int(config.cores * memory_per_task(study.memory_bytes)))
    try:
        if dask.utils.parse_bytes(memory) < 1e8:
            raise ValueError(f"{memory} is too little for a worker")
        script = SLURMJob(
            client.scheduler.address,
            name="job-$SLURM_JOB_ID",
            job_name=f"sdpstudy-{''.join(filter(str.isalnum, study.name))}",
            python=shlex.quote(sys.executable),
            cores=config.cores,
            processes=config.cores,
            memory=memory,
            walltime=config.walltime,
            queue=config.queue,
            account=config.account,
            job_extra_directives=config.job_extra_directives,
            job_script_prologue=[*(prologue or ()), *exports],
            worker_extra_args=_WORKER_OPTIONS,
        ).job_script()
    except ValueError as error:
        raise InputError(f"cluster.memory should look like 4GB: {error}") from None
    wanted = ceil(min(config.workers or 1, trials) / config.cores)
    jobs = WorkerJobs(client, config, script, wanted, logs)
    stack.callback(jobs.cancel)
    try:
        jobs.submit()
    except RunStopped as error:
        if not jobs.jobs:
            raise InputError(
                f"{error}. Check cluster.queue, .account, .memory, .walltime."
            ) from None
    return jobs


def _start_scheduler(stack: ExitStack, study: Study) -> tuple[Client, dict[str, str], Path]:
    """A scheduler that other hosts can reach, its workers' environment, and their log folder."""
    config, security = study.config.cluster, Security.temporary()
    host = clusters.address(config) or clusters.reachable_address()
    # Beside the store is the one place that every node is sure to see.
    keys, logs = beside(study.store, "keys"), study.store.with_name(f"{study.store.stem}-logs")
    with writing(study.store):
        logs.mkdir(exist_ok=True)
        shutil.rmtree(keys, ignore_errors=True)
        keys.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, keys, ignore_errors=True)
        for name, text in (("cert", security.tls_worker_cert), ("key", security.tls_worker_key)):
            (keys / name).touch(mode=0o600)
            (keys / name).write_text(text)

    settings: dict[str, object] = {}
    tls = {
        "distributed.comm.require-encryption": True,
        "distributed.comm.tls.ca-file": str(keys / "cert"),
        "distributed.comm.tls.worker.cert": str(keys / "cert"),
        "distributed.comm.tls.worker.key": str(keys / "key"),
    }
    dask.config.set(clusters.DASK_SETTINGS | tls, config=settings)
    variables = WORKER_VARIABLES | {"DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(settings)}
    cluster = clusters.start_scheduler(stack, config, security, host)
    return stack.enter_context(Client(cluster, set_as_default=False)), variables, logs.absolute()


def _slurm(*command: str, script: str = "") -> str:
    done = subprocess.run(command, input=script, capture_output=True, text=True, process_group=0)
    if done.returncode:
        raise RunStopped(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
