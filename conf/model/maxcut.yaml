_target_: sdpstudy.problems.maxcut.BipartiteMaxCut
