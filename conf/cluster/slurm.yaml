# Worker jobs, submitted from a login node by dask-jobqueue.
kind: slurm
workers: 4
host: null                  # this node's address
interface: null
dashboard: false
cores: 1                    # workers in each job
memory: null                # of each job; by default, what its trials need
walltime: "01:00:00"
queue: null
account: null
job_extra_directives: null
job_script_prologue: null
