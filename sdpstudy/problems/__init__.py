"""The built-in models, with their algorithms and scores."""

from sdpstudy.model import Model
from sdpstudy.problems.community import CommunityBlockModel
from sdpstudy.problems.concentration import Concentration
from sdpstudy.problems.maxcut import BipartiteMaxCut, FixedGraphMaxCut
from sdpstudy.problems.signed import SignedBlockModel
from sdpstudy.problems.synchronization import (
    AdditiveSynchronization,
    MultiplicativeSynchronization,
    OutlierSynchronization,
)

_MODELS: tuple[type[Model], ...] = (
    SignedBlockModel,
    CommunityBlockModel,
    Concentration,
    MultiplicativeSynchronization,
    AdditiveSynchronization,
    OutlierSynchronization,
    BipartiteMaxCut,
    FixedGraphMaxCut,
)
# By `Model.name`, which is how the analysis finds a store's model without importing what it names.
BUILT_IN = {model.name: model for model in _MODELS}
