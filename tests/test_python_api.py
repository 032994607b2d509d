"""`import pathbook`, and the examples on its page."""

import inspect
import re
import shutil

import pandas as pd
import pytest
from shapely import box

import pathbook as api
from helpers import shipped
from helpers.simulate.amyloid_slides import training_fields
from helpers.study.runner.notebooks import all_notebooks
from planted import Scene, write_qupath, write_svs
from studies import contents, pathbook, result


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A tau slide with outlines, an amyloid slide, and a manifest of both."""
    folder, scene = tmp_path_factory.mktemp("python"), Scene(side_um=400, radius_um=170)
    write_svs(folder / "a.svs", scene.stain(scene.cover(0.1, 4)).rgb())
    write_qupath(folder / "a.geojson", ("Cortex", box(0, 0, 800, 400)), ("White matter", box(0, 400, 800, 800)))
    write_svs(folder / "b.svs", training_fields(1, 0.5, seed=0)[0].rgb)
    (folder / "a.csv").write_text("slide_id,path,regions\na,a.svs,a.geojson\n")
    (folder / "b.csv").write_text("slide_id,path\nb,b.svs\n")
    (folder / "manifest.yaml").write_text(
        "cohorts: {a: {kind: tau_slides, table: a.csv}, b: {kind: amyloid_slides, table: b.csv}}"
    )
    return folder, scene


def test_each_call_returns_the_commands_rows_and_writes_nothing(study, tmp_path):
    folder = shutil.copytree(study[0], tmp_path / "study")
    before = contents(folder)
    ours = {
        "a/tau_burden/burden.csv": api.burden(folder / "a.svs", regions=folder / "a.geojson"),
        "b/amyloid_detection/plaques.csv": api.plaques(folder / "b.svs"),
        "b/amyloid_detection/counts.csv": api.plaque_counts(str(folder / "b.svs")),
    }
    aggregates = api.aggregates(folder / "a.svs", regions=folder / "a.geojson")
    assert contents(folder) == before

    chapters = [f"--only={name}" for name in ("tau_burden", "tau_morphology", "amyloid_detection")]
    assert pathbook("run", folder / "manifest.yaml", "--profile=quick", *chapters).exit_code == 0
    for name, table in ours.items():
        assert len(table)
        written = result(folder / "manifest.yaml", name)
        pd.testing.assert_frame_equal(table, written, check_dtype=False, check_categorical=False, rtol=1e-6)
    written = pd.read_parquet(folder / "_build/results/a/tau_morphology/aggregates.parquet")
    pd.testing.assert_frame_equal(aggregates, written)


@pytest.mark.parametrize(
    ("call", "chapters"),
    [
        (api.burden, ["tau_segmentation"]),
        (api.aggregates, ["tau_segmentation", "tau_morphology"]),
        (api.plaques, ["amyloid_detection"]),
        (api.plaque_counts, ["amyloid_detection"]),
    ],
)
def test_the_defaults_are_the_chapters(call, chapters):
    theirs = {name: value for chapter in chapters for name, value in all_notebooks()[chapter].defaults.items()}
    ours = {name: option.default for name, option in inspect.signature(call).parameters.items()}
    numbers = [name for name, default in ours.items() if isinstance(default, float)]
    assert numbers and {name: ours[name] for name in numbers} == {name: theirs[name] for name in numbers}


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        ("absent.svs", {}, "absent.svs is not a file"),
        ("unsized.svs", {}, "unsized.svs states no plausible pixel size"),
        ("unsized.svs", {"mpp": 500}, "mpp is 500"),
        ("unsized.svs", {"mpp": 0.5, "dab_threshold": 25}, "dab_threshold is 25"),
        ("unsized.svs", {"mpp": 0.5}, "unsized.svs: .*tissue"),
    ],
)
def test_what_cannot_be_measured_is_an_error_that_names_the_cause(tmp_path, file, options, cause):
    write_svs(tmp_path / "unsized.svs", Scene(side_um=200, radius_um=0).rgb(), mpp=None)
    with pytest.raises(api.InputError, match=cause):
        api.burden(tmp_path / file, **options)


@pytest.fixture
def page(study, tmp_path, monkeypatch):
    """The variables of a notebook that has run every example of docs/python.md."""
    monkeypatch.chdir(shutil.copytree(study[0], tmp_path / "study"))
    (scans := tmp_path / "study/scans").mkdir()
    shutil.copy("a.svs", scans)
    (scans / "cut.svs").write_bytes(b"II*")
    variables = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", (shipped.ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL):
        exec(example, variables)
    return variables


def test_the_examples_find_what_was_planted(study, page):
    planted = pytest.approx(study[1].burden, rel=0.05)
    assert page["burden"]["region"].tolist() == ["tissue", "cortex", "white_matter"]
    assert page["cohort"].set_index("slide_id")["burden"].to_dict() == {"a": planted}
    assert page["counts"].query("region == 'tissue'")["count"].sum() == len(page["plaques"]) > 0
    assert page["shares"].to_dict() == {"a": pytest.approx(study[1].burden, rel=0.2)}


def test_a_function_from_a_cell_runs_again_only_when_something_that_it_uses_changes(page, capsys):
    def runs(cell):
        capsys.readouterr()
        exec(cell, page)
        return page["slides"].map(page["mine"])["a"], "measured" in capsys.readouterr().out

    mine = "def mine(section):\n    print('measured')\n    return scaled(3)"
    assert runs(f"factor = 2\ndef scaled(x): return factor * x\n{mine}") == (6, True)
    assert runs(f"# a comment\n{mine}") == (6, False)
    assert runs("factor = 5") == (15, True)
    assert runs("def scaled(x): return factor + x") == (8, True)
    assert runs(mine.replace("3", "4")) == (9, True)
    assert runs("class Own:\n    def __add__(self, x): return x\nfactor = Own()") == (4, True)
    assert runs("Own.__add__ = lambda self, x: -x") == (-4, True)
