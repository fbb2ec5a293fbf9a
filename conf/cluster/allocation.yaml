# One worker per task of the Slurm job that the command runs in. slurm/launch.sh selects this.
kind: allocation
workers: null               # the job's tasks
host: null                  # this node's address
interface: null
dashboard: false
wait: 600
