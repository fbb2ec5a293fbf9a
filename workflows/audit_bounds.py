"""Run the studies that test every bound, and print one row of verdicts for each.

    python workflows/audit_bounds.py                     everything
    python workflows/audit_bounds.py --only eq9          one study; may be repeated
    python workflows/audit_bounds.py trials=80           any override goes to every study

Running it again computes only what is missing.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import sdpstudy
from sdpstudy import analysis
from sdpstudy.analysis import bounds
from sdpstudy.theory.signed import largest_c0

# Each store: the study, and the cells in which the bounds' hypotheses hold or a doubt shows.
AUDITS = {
    "signed": "ssbm grid.eta=0.05,0.15,0.3 grid.delta=0.4,0.8",
    "theorem3": "ssbm grid.n=400 grid.k=2 grid.eta=0.1,0.3,0.45 grid.delta=0.99 fixed_point=false",
    "community": "sbm grid.n=150 grid.a=6,12,28 grid.b=2",
    "eq9": "sbm grid.n=200 grid.scaling=constant grid.a=0.52,0.6 grid.b=0.48",
    "eq9_risk": "sbm grid.n=800 grid.scaling=constant grid.a=0.54 grid.b=0.48 fixed_point=false",
    "concentration": "concentration grid.n=1000 grid.degree=10,100",
    "multiplicative": "sync grid.n=150 grid.sigma=0.25,1,2 grid.p=0.4,1",
    "additive": "sync_additive grid.n=150 grid.sigma=0.5,2,8 grid.p=0.4,1 fixed_point=true",
    "outlier": "sync_outlier grid.n=150 grid.gamma=0.3,0.8 grid.p=0.4,1 fixed_point=true",
    "maxcut": "maxcut_graph grid.delta=0.2,0.55,0.9",
    "theorem8": "maxcut_graph grid.n=600 grid.eta=0.9 grid.delta=0.55",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="such as trials=80 or cluster=slurm")
    parser.add_argument("--only", action="append", choices=AUDITS, metavar="STUDY")
    parser.add_argument("--folder", type=Path, default=Path("results/audit"))
    parser.add_argument("--failure-probability", type=float, default=0.1)
    arguments = parser.parse_intermixed_args()

    tables, remarks = {}, []
    for name in arguments.only or AUDITS:
        study, *cells = AUDITS[name].split()
        store = arguments.folder / f"{name}.zarr"
        print(f"{name}: +study={AUDITS[name]}", flush=True)
        try:
            results = sdpstudy.run(
                study, [*cells, f"store='{store}'", "report=false", *arguments.overrides]
            )
            verdicts = analysis.verdicts(results, arguments.failure_probability)
        except sdpstudy.InputError as error:
            parser.exit(2, f"{error}\n")
        tables[name] = analysis.verdict_summary(verdicts)
        remarks += violations(name, verdicts)
        if name == "theorem3":
            remarks += theorem3(results, verdicts)

    table = pd.concat(tables, names=["study"]).reset_index(level=0)
    table.to_csv(arguments.folder / "verdicts.csv", index=False)
    print(f"\n{readable(table)}\n", *remarks, sep="\n")
    print(f"The full table is in {arguments.folder / 'verdicts.csv'}.")


def readable(table: pd.DataFrame) -> str:
    cells = table[list(bounds.VERDICTS)].apply(
        lambda row: ", ".join(f"{count} {verdict}" for verdict, count in row.items() if count),
        axis=1,
    )
    shown = table[["study", "bound", "source", "standing", "least looseness"]].assign(cells=cells)
    return shown.to_string(index=False, na_rep="", float_format="{:.3g}".format)


def violations(name: str, verdicts: xr.Dataset) -> list[str]:
    frame = verdicts.sel(statistic="estimate").to_dataframe().reset_index()
    axes = [dim for dim in verdicts.verdict.dims if dim != "bound"]
    return [
        f"{' '.join([name, *(f'{axis}={row[axis]:g}' for axis in axes)])}: the {row.bound} "
        f"({row.source}) is {row.bound_value:.0f}. The measured quantile is {row.measured:.0f}; "
        f"{row.draws_past_bound} of {row.draws_tested} draws pass the bound."
        for _, row in frame[frame.verdict == bounds.VIOLATED].iterrows()
    ]


def theorem3(results: xr.Dataset, verdicts: xr.Dataset) -> list[str]:
    """Its constant is open, so in place of a verdict: which constants the draws rule out."""
    remarks = []
    for bound in verdicts.bound.values[verdicts.source == "Theorem 3"]:
        applies = verdicts.verdict.sel(bound=bound) == bounds.FREE_CONSTANT
        for eta in np.asarray(results.eta[applies]):
            cell = results.sel(eta=eta)
            exact, draws = int(cell.exact_recovery.sum()), int(cell.exact_recovery.count())
            c0 = largest_c0(int(cell.n), int(cell.k), 1 - eta, eta, float(cell.delta))
            remarks.append(
                f"theorem3 eta={eta:g}: {bound}. The hypotheses hold up to c₀ = {c0:.3g}, and "
                f"{exact} of {draws} draws are exact."
            )
    return remarks


if __name__ == "__main__":
    main()
