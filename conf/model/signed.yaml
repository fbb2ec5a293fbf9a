_target_: sdpstudy.problems.signed.SignedBlockModel
