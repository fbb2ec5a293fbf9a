"""The built-in models, with their algorithms and scores."""

from sdpstudy.model import Model
from sdpstudy.problems.signed import SignedBlockModel

# By `Model.name`, which is how the analysis finds a store's model without importing what it names.
BUILT_IN: dict[str, type[Model]] = {model.name: model for model in (SignedBlockModel,)}
