"""Certified Monte Carlo studies of semidefinite estimators on noisy graphs."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `--help` does not wait for numba, Dask or scikit-learn.
_HOMES = {
    "InputError": "errors",
    "ImpossibleCell": "errors",
    "Model": "model",
    "Output": "model",
    "Record": "model",
    "estimator_option": "model",
    "solve": "sdp.solve",
    "Solution": "sdp.solution",
    "ConstraintSet": "sdp.constraints",
    "UnitDiagonal": "sdp.constraints",
    "NonnegativeUnitDiagonal": "sdp.constraints",
    "BoundedMass": "sdp.constraints",
    "fixed_point": "theory.fixed_point",
    "localized_complexity": "theory.fixed_point",
    "l1_fixed_point": "theory.curvature",
    "frobenius_fixed_point": "theory.curvature",
    "Bound": "theory.statements",
    "run": "study.api",
    "open_results": "study.store",
    "replay": "study.replay",
    "RunStopped": "study.stopping",
    "Threshold": "theory.statements",
    "Draw": "problems.estimator",
    "SdpModel": "problems.estimator",
    "check_model": "problems.contract",
    "read_graph": "graphs.read",
    "SignedClustering": "graphs.estimators",
    "CommunityDetection": "graphs.estimators",
    "AngularSynchronization": "graphs.estimators",
    "MaxCut": "graphs.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sdpstudy' has no attribute {name!r}")
    return getattr(import_module(f"sdpstudy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
