import pandas as pd
import pytest

import sdpstudy
from sdpstudy.cli.main import main

MODEL = """
from dataclasses import dataclass
from sdpstudy import Bound, Model, Output, Record

@dataclass(frozen=True)
class Uniform(Model):
    width: float = 1.0
    name = "uniform"
    headline = "size"

    def outputs(self, options):
        return [Output("size", "size", better="lower")]

    def trial(self, streams, options):
        return Record({"size": self.width * streams("draw").random()})

    def bounds(self, draws, failure_probability):
        return [Bound("below one", "size", 1, failure_probability, "a guess", "derived")]
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "reported_model.py").write_text(MODEL)
    (folder / "own.yaml").write_text(
        "# @package _global_\nmodel: {_target_: reported_model.Uniform}\ngrid: {width: [1, 9]}\n"
    )
    sdpstudy.run(folder / "own.yaml", store=folder / "own.zarr", cluster="serial", report=False)
    return folder / "own.zarr"


def test_a_users_bounds_need_their_study(store, capsys):
    assert main(["report", str(store)]) == 0
    assert "+study=" in capsys.readouterr().out
    study = f"+study={store.with_suffix('.yaml')}"
    assert main(["report", study, str(store), "--failure-probability", "0.05"]) == 0
    assert "“below one” is violated in 1 of 2 cells" in capsys.readouterr().out
    assert "Δ = 0.05" in store.with_name("own-report.html").read_text("utf-8")


def test_a_report_without_the_model_keeps_the_full_one(store, capsys):
    main(["report", str(store), f"+study={store.with_suffix('.yaml')}"])
    page = store.with_name("own-report.html")
    full = page.read_bytes()
    main(["report", str(store)])
    assert page.read_bytes() == full
    assert "own-partial-report.html" in capsys.readouterr().out


def test_export_holds_every_trial_exactly(store, tmp_path):
    assert main(["export", str(store), str(tmp_path / "trials.csv")]) == 0
    rows = pd.read_csv(tmp_path / "trials.csv", converters={"size": float})
    assert list(rows) == ["width", "trial", "status", "size"]
    assert rows["size"].tolist() == sdpstudy.open_results(store)["size"].values.ravel().tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report {store} --failure-probability 5", "between 0 and 1"),
        ("report {store} +study=ssbm", "from the model 'uniform'"),
        ("report {store}x", "no store"),
        ("status {store.parent}/own", "own.zarr?"),
        ("+study=ssbm eta=0.1,0.2", "grid.eta=0.1,0.2?"),
        ("export {store} {store}", "ending in .csv"),
        ("export {store} {store}x/trials.csv", "could not be written"),
    ],
)
def test_bad_input(store, capsys, arguments, message):
    assert main([word.format(store=store) for word in arguments.split()]) == 2
    assert message in capsys.readouterr().err
