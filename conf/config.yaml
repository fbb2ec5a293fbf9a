defaults:
  - _self_
  - model: null
  - solver: auto
  - cluster: local

description: ""
grid: {}                    # parameter: one value or a list
trials: 40
seed: 0
store: null                 # results/<study>.zarr
fixed_point: false
report: true
failure_probability: 0.1
trial_timeout: null         # seconds
retry_failed: false
