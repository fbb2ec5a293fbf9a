_target_: sdpstudy.problems.community.CommunityBlockModel
