# @package _global_
defaults:
  - override /model: community
description: "Community detection at bounded degree, across the detection threshold."
grid:
  n: 600
  k: 2
  scaling: sparse
  a: ${range:4,16,2}
  b: [1, 2, 3]
trials: 40
