# @package _global_
defaults:
  - override /model: sync_additive
description: "Angular synchronization with additive complex normal noise."
grid:
  n: 500
  sigma: ${range:2,30,2}
  p: ${range:0.1,1,0.1}
trials: 40
