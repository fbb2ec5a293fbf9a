"""`plan`: what the rest of a study will cost, and what to ask Slurm for."""

import argparse
import shlex


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "sdpstudy plan",
        usage="%(prog)s +study=NAME [key=value ...] [--seconds S]",
        description="Estimate the CPU hours and memory of the trials left, from a short pilot. "
        "The keys are those of a run. Nothing is stored.",
    )
    parser.add_argument("--seconds", type=float, default=10, help="the pilot's length (10)")
    options, arguments = parser.parse_known_args(argv)

    from sdpstudy.cli.display import duration, plural, print_study
    from sdpstudy.study.config import load_study

    study = load_study(arguments)
    print_study(study)

    from sdpstudy.study.ledger import pending_trials
    from sdpstudy.study.plan import pilot
    from sdpstudy.study.resources import local_workers

    pending = pending_trials(study)
    possible = (study.grid.size - len(study.impossible)) * study.config.trials
    print(f"Trials left: {pending.sum():,} of {possible:,}", flush=True)
    if not pending.any():
        return 0

    plan = pilot(study, pending, options.seconds)
    times, workers = plan.seconds, min(local_workers(study), plan.trials_left)
    print(
        f"Pilot:       {plural(len(times), 'trial')}, {duration(times.mean())} on average, "
        f"{duration(times.max())} at most\n"
        f"CPU hours:   {_figure(plan.cpu_seconds / 3600)} (standard error "
        f"{_figure(plan.standard_error / 3600)}), or {duration(plan.cpu_seconds / workers)} "
        f"here on {plural(workers, 'worker')}\n"
        f"Peak memory: {plan.peak_bytes / 1e9:.2f} GB a worker"
    )
    if plan.failures:
        print(f"{len(plan.failures)} of the pilot's trials failed. The first:\n{plan.failures[0]}")
        return 1
    kept = [word for word in arguments if not word.lstrip("+").startswith("cluster")]
    print(f"On Slurm:    {shlex.join(['sbatch', *plan.sbatch_flags(), 'slurm/launch.sh', *kept])}")
    return 0


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
