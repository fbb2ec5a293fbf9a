# @package _global_
description: A Gaussian mixture, clustered by the Peng–Wei SDP and by k-means.
model:
  _target_: peng_wei.GaussianMixture
grid:
  n: 30
  separation: [2, 3, 4, 5, 6, 8]
trials: 40
fixed_point: true
