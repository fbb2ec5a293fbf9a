_target_: sdpstudy.problems.maxcut.FixedGraphMaxCut
