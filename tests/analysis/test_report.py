import csv
import gc
import json
import re
from html.parser import HTMLParser

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import sdpstudy
from sdpstudy import analysis
from sdpstudy.analysis import figures, formats, tables, wording
from sdpstudy.analysis.page import Section, write_page
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold

STAGED = {"algorithm": ["helped", "harmed", "same"], "stage": ["before", "after"]}
GRIDS = {
    "one cell": {},
    "one axis": {"x": [0.1, 0.2, 0.4]},
    "one choice": {"y": np.array(["a", "b"], object)},
    "one value": {"x": [0.1], "y": [1, 2]},
    "map": {"x": [0, 0.2, 0.4, 0.6], "y": [1, 2, 4, 8]},
    "four axes": {"x": [0, 0.2, 0.4, 0.6], "y": [1, 2, 4, 8], "n": [9, 99], "z": ["a", "b"]},
}


@pytest.fixture
def model(theory):
    def init(cell, x=0.1, **others):
        object.__setattr__(cell, "x", x)

    return theory(
        __init__=init,
        bounds=lambda cell, draws, delta: [
            Bound("true", "excess_risk", 10.0, delta, "here", "derived"),
            Bound("false", "excess_risk", 1e-3, delta, "here", "printed"),
        ],
        thresholds=lambda cell: [Threshold("edge", "exact_recovery", 0.3 - cell.x, "here")],
        rates=lambda cell: [ExponentialRate("law", "l1_error", 1 - cell.x, 1, "here")],
        degeneracy=lambda cell: "no signal" if cell.x > 0.5 else None,
    )


@pytest.fixture
def study(plant, rng):
    """Results with every output of an SDP study, exact where x < 0.3."""

    def make(axes, labels=STAGED, trials=40, status=None):
        shape = (*map(len, axes.values()), trials)
        x = np.reshape(axes.get("x", 0.4), (-1, *[1] * len(axes)) if axes else ())
        risk = (x > 0.3) * rng.uniform(1, 2, shape)
        error = rng.uniform(0.4, 0.6, (*shape, *map(len, labels.values())))
        if labels == STAGED:
            error[..., 1] = error[..., 0] + [-0.1, 0.2, 0]
        return plant(
            axes,
            None if status is None else rng.choice(status, shape),
            labels,
            error=error,
            excess_risk=risk,
            l1_error=risk,
            exact_recovery=risk == 0,
            solve_seconds=risk + 1,
            fixed_point=3 * risk,
            fixed_point_lower=3 * risk,
            global_complexity=2 * risk + 1,
        )

    return make


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_findings_lead_with_the_planted_truth(study, model):
    effect, r_star, verdicts, transition, *rest = analysis.findings(study(GRIDS["map"]), 0.1, model)
    assert re.fullmatch(
        r"Averaged over 16 cells, the SDP lowers the error for helped \(.* of −0.1 .*\), and "
        r"raises it for harmed \(.* of 0.2 .*\); the change is unclear for same\.",
        effect,
    )
    assert r_star.startswith("The measured r*(0.1) is 0 in 8 of 12 cells; in the 4 cells without")
    assert "it is 3 times the 0.9 quantile" in r_star
    assert "“false” is violated in 4 of 12 cells; 1 is not contradicted in 480 draws" in verdicts
    assert "x = 0.3 [0.2" in transition
    assert "“edge” lies at 0.3" in transition
    assert "The theory is masked in 4 degenerate cells (no signal)." in rest


def test_findings_respect_which_way_is_better(plant, rng):
    scores = rng.normal([1, 3, 2], 0.1, (30, 3))
    results = plant({}, labels={"algorithm": ["low", "high", "middle"]}, score=scores)
    assert re.search("lowest for low.*middle is next, .*comes high", analysis.findings(results)[0])
    results.score.attrs["better"] = "higher"
    assert re.search("highest for high.*comes low", analysis.findings(results)[0])


def test_findings_say_what_is_missing(study, model):
    results = study({}, trials=6)
    results.status[:3] = [0, 2, 3]
    text = " ".join(analysis.findings(results, 0.05, model))
    assert "no upper end: that takes 72 trials" in text
    assert "4 trials finished, of which 1 did not converge; 1 failed; 1 not run" in text
    assert "without a verdict (failed or unconverged trials)" in text
    assert "add +study=" in " ".join(analysis.findings(results))


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(
    ("labels", "trials", "status"),
    [
        ({}, 2, [0, 0, 1, 3]),
        pytest.param(STAGED, 40, None, marks=pytest.mark.slow),
        pytest.param(STAGED, 1, [0, 1, 2, 3, 4], marks=pytest.mark.slow),
        pytest.param({"algorithm": ["a", "b"]}, 3, [0, 1], marks=pytest.mark.slow),
        ({}, 2, [0]),
    ],
)
def test_report_on_any_grid(study, model, tmp_path, grid, labels, trials, status):
    results = study(GRIDS[grid], labels, trials, status)
    path = analysis.write_report(results, tmp_path / "a.zarr", model=model)
    page = Page(path)
    assert path == tmp_path / "a-report.html"
    assert analysis.findings(results, model=model)[0] in page.text
    assert not re.search(r"\bnan\b", page.text)
    assert all(attrs["src"].startswith("data:") for _, attrs in page.tags if "src" in attrs)
    links = {attrs["href"] for tag, attrs in page.tags if tag == "a" and attrs["href"][0] != "#"}
    assert links == {f"a-report/{file.name}" for file in (tmp_path / "a-report").glob("[!.]*")}
    counts = pd.read_csv(tmp_path / "a-report/trials.csv")
    assert counts.not_run.sum() == (results.status == 0).sum()
    assert gc.isenabled()


@pytest.mark.slow
@pytest.mark.parametrize("axes", [{}, {"x": [True, False]}, GRIDS["one axis"], GRIDS["map"]])
@pytest.mark.parametrize(
    ("name", "labels", "values"),
    [
        ("gap", {}, [0]),
        ("excess_risk", {"stage": ["before", "after"]}, [-1e12, 5]),
        ("exact_recovery", {"algorithm": ["a", "b"]}, [0, 1]),
        ("error", {"stage": ["x", "y", "z"], "level": [1, 2]}, [1e-30, 1, np.nan]),
        ("error", {"algorithm": list("abcdefghijklm")}, [1, 2, 3, np.inf]),
        ("error", {}, [np.inf]),
        ("error", {}, [np.nan]),
    ],
)
def test_report_on_odd_outputs(plant, theory, rng, tmp_path, axes, name, labels, values):
    draws = rng.choice(values, (*map(len, axes.values()), 3, *map(len, labels.values())))
    results = plant(axes, labels=labels, **{name: draws})
    text = Page(analysis.write_report(results, tmp_path / "a.zarr", model=theory())).text
    assert f"{results.status.size} trials finished" in text
    assert not re.search(r"\b(nan|inf)\b", text)


def test_the_papers_figure_shows_the_cell_means(study, model):
    results, style = study(GRIDS["map"]), dict(mpl.rcParams)
    panels = figures.before_and_after(analysis.Review(results, model=model)).figure.axes
    before, after, change = (panel.collections[0].get_array() for panel in panels[4:7])
    means = results.error.sel(algorithm="harmed").mean("trial").transpose("stage", "y", "x")
    np.testing.assert_allclose([before, after], means)
    np.testing.assert_allclose(change, 0.2)
    assert panels[7].patches[0].get_data().values[-1] == 16
    assert dict(mpl.rcParams) == style


def test_thresholds_are_drawn_where_they_lie(study, model):
    plate = figures.phase_diagram(analysis.Review(study(GRIDS["map"]), model=model))
    _, contour = plate.figure.axes[0].collections
    np.testing.assert_allclose(contour.get_paths()[0].vertices[:, 0], 1.5)  # between 0.2 and 0.4


def test_users_text_stays_text(plant, theory, tmp_path):
    names = ["<script>x</script>", r"$\oops{$ & 100%", "=1+1", "_図"]
    results = plant({"x": [1, 2, 3]}, labels={"algorithm": names}, error=np.ones((3, 2, 4)))
    results.attrs |= {"study": names[0], "description": names[1]}
    results.error.attrs["long_name"] = names[1]
    model = theory(notes=(names[0],))
    page = Page(analysis.write_report(results, tmp_path / "a #1.zarr", model=model))
    assert "script" not in dict(page.tags)
    assert all(name in page.text for name in names)

    stem = tmp_path / "a #1-report/means_by_algorithm"
    with stem.with_suffix(".csv").open(encoding="utf-8") as file:
        assert [row["algorithm"] for row in csv.DictReader(file)][:3] == [*names[:2], "'=1+1"]
    latex = stem.with_suffix(".tex").read_text("utf-8")
    assert r"\$\textbackslash{}oops\{\$ \& 100\%" in latex
    figure = figures.score_curves(analysis.Review(results, model=model), "error").figure
    assert "_図" in [text.get_text() for text in figure.findobj(Text)]


def test_a_new_page_removes_only_the_files_of_the_last(tmp_path):
    def write(*names):
        frame = pd.DataFrame({"a": [1]})
        section = Section("T", tables=[tables.Table(name, "", frame) for name in names])
        write_page(tmp_path / "page.html", "title", [], [section])
        return {file.name for file in (tmp_path / "page").glob("*.csv")}

    assert len(write("old", "../same", "../same")) == 3
    (tmp_path / "page/mine.csv").touch()
    assert write("new") == {"new.csv", "mine.csv"}


def test_tables_hold_the_estimates_in_full(study, model):
    review = analysis.Review(study(GRIDS["one axis"]), model=model)
    (table,) = (table for table in tables.all_tables(review) if table.name == "means")
    draws = review.results.excess_risk[2].values
    assert table.frame.excess_risk[2] == pytest.approx(draws.mean(), rel=1e-14)
    assert table.frame.excess_risk_standard_error[2] == pytest.approx(draws.std(ddof=1) / 40**0.5)
    heading, rows = formats.as_text(table, 9)
    assert dict(zip(heading, rows[0], strict=True))["exact recovery"] == "1 [0.912, 1]"


def test_tidy_rows_come_in_parts_unchanged(study, monkeypatch):
    results = study(GRIDS["map"], trials=5, status=[0, 1, 3, 4])
    whole = analysis.tidy(results)
    assert len(whole) == 6 * results.status.isin([1, 3]).sum()
    assert whole.error[whole.status == "failed"].isna().all()
    row = whole[whole.status == "done"].iloc[-1]
    assert row.error == results.error.sel({dim: row[dim] for dim in results.error.dims})
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 70)
    pd.testing.assert_frame_equal(
        pd.concat(tables.tidy_parts(results), ignore_index=True), whole, check_dtype=False
    )


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1234.5678, 999.7, np.inf), "1235 [1000, ∞]"),
        ((-1.234e-7, np.nan, np.nan), "−1.23e-7"),
        ((3.14159, 3.14151, 3.14167), "3.14159 [3.14151, 3.14167]"),
        ((0.1 + 0.2, 0.3, 0.1 + 0.2), "0.3 [0.3, 0.3]"),
    ],
)
def test_numbers_keep_the_digits_that_matter(numbers, text):
    assert wording.bracketed(*numbers) == text


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.0133, -np.inf, 0.056), "0.0133 [below the grid, 0.056]"),
        ((np.nan, 2, np.inf), "above 2"),
        ((np.nan, -np.inf, 129020), "below 129,020"),
        ((np.nan, -np.inf, np.inf), "–"),
    ],
)
def test_open_ends_of_a_transition_are_words(numbers, text):
    assert wording.crossing(*numbers) == text


def test_a_mostly_vacuous_bound_is_named(plant, theory):
    def bounds(cell, draws, delta):
        return [Bound("weak", "error", 0.5 + cell.x, delta, "here", "derived", extreme=1)]

    results = plant({"x": [0, 1, 2]}, error=np.zeros((3, 4)))
    text = " ".join(analysis.findings(results, model=theory(bounds=bounds)))
    assert "“weak” is vacuous in 2 of 3 cells" in text


SMALL = {
    "ssbm": ["grid.n=20", "grid.k=2", "grid.eta=0,0.2,0.5", "grid.delta=0.5,0.8,1"],
    "ssbm_skewed": ["grid.n=20", "grid.k=2", "grid.eta=0,0.2", "grid.delta=0.4"],
    "sbm": ["grid.n=30", "grid.a=3,5,8,20", "grid.b=1"],
    "sync": ["grid.n=12", "grid.sigma=0,0.5,1,2", "grid.p=0.4,0.6,0.8,1"],
    "sync_outlier": ["grid.n=12", "grid.gamma=0,1", "grid.p=1"],
    "maxcut": ["grid.n=12", "grid.eta=0.2,1", "grid.delta=0.5,1"],
    "maxcut_graph": ["grid.n=12", "grid.delta=0.3,0.6,1"],
    "concentration": ["grid.n=50,100,200", "grid.degree=5"],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SMALL)
def test_report_of_each_built_in_model(name, tmp_path):
    results = sdpstudy.run(name, SMALL[name], trials=3, store=tmp_path / "a.zarr", cluster="serial")
    text = Page(tmp_path / "a-report.html").text
    assert re.search(r"Of \d+ bounds, .*(not contradicted|vacuous)", text)
    assert "from the root seed 0" in text
    assert f"numpy {json.loads(results.attrs['versions'])['numpy']}" in text
    assert not re.search(r"\b(nan|None)\b", text)
