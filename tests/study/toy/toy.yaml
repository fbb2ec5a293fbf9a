description: A study for the tests.
model: {_target_: toy_model.Toy}
grid:
  p: [0.2, 0.6]
trials: 6
report: false
