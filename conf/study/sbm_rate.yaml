# @package _global_
defaults:
  - override /model: community
description: "Community detection: how fast the ℓ₁ error falls as n grows, for each k."
grid:
  n: ${range:40,240,25}
  k: [2, 3, 4]
  scaling: constant
  a: 0.6
  b: 0.2
trials: 40
