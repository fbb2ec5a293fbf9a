"""What a study assumes of a model, checked on a few draws. `sdpstudy check` runs this."""

import dataclasses
import math
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sdpstudy.model import Model, Options, Record
from sdpstudy.problems.estimator import Draw, SdpModel
from sdpstudy.sdp.matrices import dense, inner
from sdpstudy.sdp.solve import solve

# A correct model passes this many standard errors in about one check in a million.
STANDARD_ERRORS = 5.5
FEASIBILITY = 1e-6


@dataclass(frozen=True)
class Check:
    """One clause of the contract. `failure` gives the cause and the remedy, or is None."""

    clause: str
    failure: str | None


def check_model(model: Model, seed: int = 0, draws: int = 100) -> list[Check]:
    """Check one cell. The list ends early if the model is too broken for the later clauses."""
    cell = _Cell(model, seed, draws)
    stages: list[dict[str, Callable[[], str | None]]] = [
        {"a trial returns the declared outputs": cell.outputs},
        {
            "the same seed gives the same record": cell.repeatable,
            "the bounds speak of stored outputs": cell.statements,
        },
    ]
    if isinstance(model, SdpModel):
        stages.insert(0, {"the matrices are symmetric or Hermitian": cell.hermitian})
        stages[-1] |= {
            "the sample mean matches the expectation": cell.unbiased,
            "the oracle is feasible": cell.feasible,
            "the oracle maximises the expected cost": cell.optimal,
            "the set's repair and trace bound are right": cell.provable,
        }
    checks = []
    for stage in stages:
        checks += [Check(clause, _attempt(test)) for clause, test in stage.items()]
        if any(check.failure for check in checks):
            break
    return checks


def _attempt(test: Callable[[], str | None]) -> str | None:
    try:
        return test()
    except Exception as error:  # the user's code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        libraries = (str(Path(__file__).parents[1]), str(Path(np.__file__).parents[1]))
        own = [frame for frame in frames if not frame.filename.startswith(libraries)]
        where = (own or frames)[-1]
        return f"{type(error).__name__} at {where.filename}, line {where.lineno}: {error}"


@dataclass
class _Cell:
    model: Model
    seed: int
    draws: int

    @cached_property
    def record(self) -> Record:
        return self.model.trial(self.model.streams(self.seed, 0), Options())

    @cached_property
    def draw(self) -> Draw:
        return self._sample(self.model, 0)

    def outputs(self) -> str | None:
        declared = {output.name: output for output in self.model.outputs(Options())}
        labels, values = self.model.labels(), self.record.values
        if missing := declared.keys() - values.keys():
            return (
                f"The trial gives no value for {', '.join(sorted(missing))}. Return one for each."
            )
        if extra := values.keys() - declared.keys():
            return f"The trial returns {', '.join(sorted(extra))} too. Declare an Output for each."
        if self.model.headline not in declared:
            return f"The headline {self.model.headline!r} is none of {', '.join(declared)}."
        for name, output in declared.items():
            if unknown := set(output.dims) - labels.keys():
                return f"{name} runs along {', '.join(sorted(unknown))}. List it in labels()."
            shape = tuple(len(labels[dim]) for dim in output.dims)
            value = np.asarray(values[name])
            if value.shape != shape:
                return (
                    f"{name} has shape {value.shape}, but its dims {output.dims} make it {shape}."
                )
            if value.dtype.kind not in "biuf" or np.isnan(value).any():
                return f"{name} is {values[name]!r}. Outputs must be real numbers, and not NaN."
        return None

    def repeatable(self) -> str | None:
        self.model.trial(self.model.streams(self.seed, 1), Options())
        again = self.model.trial(self.model.streams(self.seed, 0), Options()).values
        differing = [
            output.name
            for output in self.model.outputs(Options())
            if output.kind != "diagnostic"
            and not np.allclose(self.record.values[output.name], again[output.name], 1e-9, 1e-9)
        ]
        if not differing:
            return None
        return (
            f"A second run of the same trial changed {', '.join(differing)}. Take all randomness "
            'from streams("purpose"), pass it on to libraries, and keep nothing between trials.'
        )

    def statements(self) -> str | None:
        if self.model.degeneracy():
            return None
        draws = {name: np.array([value], float) for name, value in self.record.values.items()}
        outputs = {output.name: output for output in self.model.outputs(Options(fixed_point=True))}
        bounds, labels = self.model.bounds(draws, 0.1), self.model.labels()
        self.model.thresholds()
        for quantity in [bound.quantity for bound in bounds] + [
            rate.quantity for rate in self.model.rates()
        ]:
            if quantity not in outputs:
                return f"A bound speaks of {quantity!r}, which is none of {', '.join(outputs)}."
        for bound in bounds:
            dims = outputs[bound.quantity].dims
            if dims and (len(dims) > 1 or bound.algorithm not in labels[dims[0]]):
                return f"{bound.name!r} needs one number a draw. Set algorithm= to a label."
            if sum(other.name == bound.name for other in bounds) > 1:
                return f"Two bounds are named {bound.name!r}. Give each its own name."
        return None

    def hermitian(self) -> str | None:
        n = self.draw.cost.shape[0]
        for name in ("cost", "expected", "oracle"):
            matrix = dense(getattr(self.draw, name))
            if matrix.shape != (n, n):
                return f"The {name} has shape {matrix.shape}. All three matrices must be {n}×{n}."
            if not np.isfinite(matrix).all():
                return f"The {name} has NaN or infinite entries. Use 0 for an unobserved pair."
            if np.abs(1.0 * matrix - matrix.conj().T).max() > 1e-6 * np.abs(matrix).max():
                return (
                    f"The {name} differs from its conjugate transpose. Draw the entries above the "
                    "diagonal, and mirror them."
                )
        return None

    def unbiased(self) -> str | None:
        """Projections of cost - expected have mean 0, also where the expectation varies by draw."""
        model = _with_default_options(self.model)
        projections: dict[str, list[float]] = {}
        total = np.zeros(self.draw.cost.shape)
        for trial in range(self.draws):
            draw = self._sample(model, trial)
            expected = dense(draw.expected)
            noise, scale = dense(draw.cost) - expected, float(np.linalg.norm(expected))
            directions = {
                "on the diagonal": np.eye(len(noise)),
                "summed over all entries": np.ones(noise.shape),
                "along the oracle": draw.oracle,
                "along the expectation": expected,
                "in the same entries from draw to draw": total,
            }
            for name, direction in directions.items():
                length = float(np.linalg.norm(direction)) or 1.0
                projections.setdefault(name, []).append(inner(noise, direction) / length)
            total = total + noise
        for name, values in projections.items():
            mean, error = np.mean(values), np.std(values, ddof=1) / math.sqrt(self.draws)
            if abs(mean) > STANDARD_ERRORS * error + 1e-6 * scale:
                return (
                    f"Over {self.draws} draws, cost - expected is not centred {name}: its mean is "
                    f"{mean:.3g}, with standard error {error:.2g}. `expected` must be the mean of "
                    "`cost` given the truth, and each trial must draw anew from its streams."
                )
        return None

    def feasible(self) -> str | None:
        violation = self.draw.constraint.violation(self.draw.oracle)
        if violation <= FEASIBILITY * max(1, np.abs(self.draw.oracle).sum(axis=1).max()):
            return None
        return (
            f"The oracle breaks a constraint, or Z ⪰ 0, by {violation:.3g}. "
            "Check that it is scaled as the set is."
        )

    def optimal(self) -> str | None:
        if self.model.degeneracy():
            return None
        expected, constraint = dense(self.draw.expected), self.draw.constraint
        best, value = solve(expected, constraint).value, inner(expected, self.draw.oracle)
        size = float(np.linalg.norm(expected))
        if best - value <= 3 * constraint.default_tol * max(abs(best), size):
            return None
        return (
            f"<expected, Z> is {value:.6g} at the oracle, but {best:.6g} at another point of the "
            "set. Correct the oracle, or have degeneracy() name the cells where it fails."
        )

    def provable(self) -> str | None:
        constraint, n = self.draw.constraint, len(self.draw.oracle)
        stated = constraint.trace_bound(n)
        if stated is None:
            return None
        solution = solve(np.eye(n), constraint)
        if solution.value > stated * (1 + 3 * constraint.default_tol):
            return f"trace_bound is {stated:g}, but a member has trace {solution.value:.6g}."
        estimate = solve(self.draw.cost, constraint, max_iterations=10).Z
        violation = constraint.violation(estimate)
        if violation > FEASIBILITY * max(1, np.abs(estimate).sum(axis=1).max()):
            return (
                f"After repair, a rough solution still breaks a constraint by {violation:.3g}. "
                "Return the factor of a member of the set, or leave out trace_bound."
            )
        return None

    def _sample(self, model: Model, trial: int) -> Draw:
        assert isinstance(model, SdpModel)
        return model.sample(model.streams(self.seed, trial))


def _with_default_options(model: Model) -> Model:
    """An estimator option, such as an estimated α, may bias the cost on purpose."""
    defaults = {
        field.name: field.default
        for field in dataclasses.fields(model)  # type: ignore[arg-type]
        if field.metadata.get("role") == "estimator"
    }
    return dataclasses.replace(model, **defaults)  # type: ignore[type-var]
