_target_: sdpstudy.problems.concentration.Concentration
