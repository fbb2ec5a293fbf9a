"""`+study=...`: run, resume or extend a study, and then sum it up."""

import dataclasses
import os
import shlex
import signal
import subprocess
import sys
import textwrap
import time
from typing import TYPE_CHECKING

from sdpstudy.cli.display import ProgressDisplay, duration, plural, print_study, tally
from sdpstudy.study.config import Study, load_config, load_study
from sdpstudy.study.layout import Status, is_done
from sdpstudy.study.schema import keys_of
from sdpstudy.study.stopping import Interrupted, RunStopped, interruptible

if TYPE_CHECKING:
    from sdpstudy.study.runner import Progress

FINDINGS_SHOWN = 4


def main(argv: list[str]) -> int:
    if any(word.partition("=")[0] in ("--cfg", "-c") for word in argv):
        return _print_config(argv)
    study = load_study(argv)
    print_study(study)

    from sdpstudy.study.runner import run_study

    display = ProgressDisplay()
    try:
        with interruptible():  # a time limit may also fall while the report is being written
            with display:
                progress = run_study(study, display)
            return _summarise(study, progress)
    except (Interrupted, RunStopped) as stop:
        return _explain_stop(study, stop, display.latest)


def _print_config(argv: list[str]) -> int:
    import yaml

    flags = ("--cfg", "-c", "--cfg=job", "job", "--resolve")
    config, _ = load_config([word for word in argv if word not in flags])
    values = dataclasses.asdict(config)
    keys = keys_of("cluster", config.cluster.kind)
    values["cluster"] = {key: values["cluster"][key] for key in keys}
    print(yaml.safe_dump(values, sort_keys=False, allow_unicode=True), end="")
    return 0


def _explain_stop(study: Study, stop: BaseException, progress: "Progress | None") -> int:
    number = stop.number if isinstance(stop, Interrupted) else None
    in_job = study.config.cluster.kind == "allocation"
    advanced = progress is not None and progress.finished > progress.failed
    print(stop if number else f"error: {stop}", file=sys.stderr)
    if number == signal.SIGUSR1 and in_job and advanced:
        print("Finished trials are saved. Requeueing this job to go on.", file=sys.stderr)
        if subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]]).returncode == 0:
            return 128 + number
    elif number == signal.SIGUSR1 and in_job:
        print("No trial finished, so the job is not requeued. Raise --time.", file=sys.stderr)
    how = "submit the same job again" if in_job else f"run\n  {study.command()}"
    print(f"Saved trials are kept in {study.store}. To resume, {how}", file=sys.stderr)
    return 128 + number if number else 1


def _summarise(study: Study, progress: "Progress") -> int:
    from sdpstudy.study.store import count, open_results, requested

    everything = open_results(study.store)
    results = requested(everything)
    counts = count(results.status.values)
    if progress.total:
        elapsed = duration(time.monotonic() - progress.started)
        print(f"Ran {plural(progress.total, 'trial')} in {elapsed}.", end=" ")
    else:
        print("Nothing left to run.", end=" ")
    print(tally(counts))
    failed = max(progress.failed, counts[Status.FAILED])
    if failed:
        last = f" The last: {progress.last_failure.splitlines()[-1]}" if progress.failed else ""
        print(f"{plural(failed, 'trial')} failed.{last}")
        print(f"  See why:   python -m sdpstudy status {shlex.quote(str(study.store))}")
        print(f"  Try again: {study.command(retry_failed='true')}")

    has_results = is_done(results.status.values).any()
    probability = study.config.failure_probability
    if has_results:
        from sdpstudy import analysis

        for finding in analysis.findings(results, probability, model=study.model)[:FINDINGS_SHOWN]:
            print(textwrap.fill(finding, 100, initial_indent="- ", subsequent_indent="  "))
    print(f"Store:  {study.store}", flush=True)
    if has_results and study.config.report:
        try:
            page = analysis.write_report(everything, study.store, probability, model=study.model)
        except OSError as error:
            raise RunStopped(f"The trials are saved, but not the report: {error}") from error
        print(f"Report: {page}")
    return 1 if failed else 0
