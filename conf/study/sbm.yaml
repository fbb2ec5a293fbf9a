# @package _global_
defaults:
  - override /model: community
description: "Community detection across the exact-recovery threshold, beside spectral methods."
grid:
  n: 300
  k: 2
  scaling: logarithmic
  a: [4, 5, 6, 8, 10, 12, 16, 22, 28]
  b: [1, 2, 3]
trials: 40
fixed_point: true
