#!/usr/bin/env bash
# Run a study in one Slurm job: the driver, and one Dask worker for each task.
#
#   sbatch [--ntasks=64 --time=12:00:00 ...] slurm/launch.sh +study=NAME [key=value ...]
#
# `python -m sdpstudy plan` suggests flags. Without any, the job has two CPUs for an hour. Defaults
# for --ntasks or --mem-per-cpu would clash with a user's --ntasks-per-node or --mem.
# Shortly before the time limit the run saves, and requeues the job if any trial has finished.
#
#SBATCH --job-name=sdpstudy
#SBATCH --mincpus=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if [ -z "${SLURM_JOB_ID:-}" ]; then
  echo "Submit this script with sbatch: sbatch $0 +study=NAME" >&2
  exit 2
fi

# $0 is Slurm's own copy of this script, so paths start from where the job was submitted.
venv=${SLURM_SUBMIT_DIR:-.}/.venv/bin/python
if [ -n "${SDPSTUDY_PYTHON:-}" ]; then
  python=$SDPSTUDY_PYTHON
elif [ -x "$venv" ]; then
  python=$venv
else
  python=$(command -v python || echo python3)
fi

# Without exec, the warning of the time limit would stop at this shell.
exec "$python" -m sdpstudy cluster=allocation "$@"
