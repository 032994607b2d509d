"""The runner, on two tiny notebooks of which the second follows the first."""

import io
import json
import sys

import nbformat
import pytest
from rich.console import Console

from helpers.errors import ChapterFailed, InputError
from helpers.study.output import holding
from helpers.study.runner import running
from helpers.study.runner.notebooks import all_notebooks
from helpers.study.runner.study import open_study
from studies import write_study

TABLE = "slide_id,region,burden\na,tissue,0.1\n"
BODY = """import json, pathlib, sys
folder = pathlib.Path(json.loads(open("pathbook-job.json").read())["folder"])
(folder / "report.json").write_text("{}")
(folder / "out.txt").write_text(f"{label!r} {sys.executable}")"""


@pytest.fixture
def run(tmp_path):
    manifest = write_study(tmp_path, "tau_burdens", TABLE)

    def run(last_cell="pass", **options):
        for order, (name, after, last) in enumerate([("first", [], "pass"), ("second", ["first"], last_cell)]):
            cells = [
                nbformat.v4.new_code_cell('label = "x"', metadata={"tags": ["parameters"]}),
                *map(nbformat.v4.new_code_cell, (BODY, last)),
            ]
            metadata = {
                "pathbook": {"order": order, "kinds": ["tau_burdens"], "after": after},
                "language_info": {"name": "python"},
            }
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), tmp_path / f"{name}.ipynb")
        all_notebooks.cache_clear()
        console = Console(file=io.StringIO())
        study = open_study(manifest, notebooks=tmp_path, **options)
        with holding(study.out, console.print) as output:
            running.run_study(study, output, console)
        return [
            line.split()[1]
            for line in console.file.getvalue().splitlines()
            if line.startswith("[") and line.endswith(" s")
        ]

    return run


def test_a_chapter_reruns_exactly_when_something_it_rests_on_changes(run, tmp_path):
    assert run() == ["first", "second"]
    (tmp_path / "table.csv").write_text(TABLE.replace(",", ";"))
    assert run(settings=["first.label=x"]) == []
    assert run("1 + 1") == ["second"]
    (tmp_path / "_build/results/c/second/out.txt").unlink()
    assert run("1 + 1") == ["second"]
    assert run("1 + 1", settings=["first.label=007"]) == ["first", "second"]
    assert (tmp_path / "_build/results/c/first/out.txt").read_text().startswith("'007'")
    (tmp_path / "table.csv").write_text(TABLE.replace("0.1", "0.2"))
    assert run("1 + 1", settings=["first.label=007"], only=["first"]) == ["first"]
    assert not (tmp_path / "_build/results/c/second").exists(), "a stale result does not pass for a current one"
    assert (tmp_path / "_build/outdated/c/second/out.txt").exists(), "and is not lost"


@pytest.mark.parametrize(
    ("cell", "cause"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "the kernel died")]
)
def test_a_failure_names_chapter_and_cell_and_leaves_nothing_finished(run, tmp_path, cell, cause):
    run()
    (tmp_path / "_build/results/claims.csv").write_text("old")
    for _ in range(2):
        with pytest.raises(ChapterFailed, match=f"second failed on cohort c: cell 3 .*{cause}"):
            run(cell, settings=["second.label=y"])
        assert [path.name for path in (tmp_path / "_build/results").glob("*/*")] == ["first"]
        assert not (tmp_path / "_build/results/claims.csv").exists()
        assert cell in (tmp_path / "_build/work/unfinished/c/second/executed.ipynb").read_text()


def test_an_unknown_parameter_stops_the_run_before_any_kernel(run, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'label'"):
        run(settings=["second.lable=y"])
    assert not list((tmp_path / "_build/work").iterdir())


def test_the_installed_interpreter_is_used_whatever_python3_kernel_is_registered(run, tmp_path, monkeypatch):
    (spec := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (spec / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    run(only=["first"])
    assert (tmp_path / "_build/results/c/first/out.txt").read_text().endswith(sys.executable)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with holding(tmp_path, print), pytest.raises(InputError, match="in use"), holding(tmp_path, print):
        pass


def test_cohorts_run_side_by_side_and_a_failure_in_one_ends_the_other(run, tmp_path):
    with (tmp_path / "manifest.yaml").open("a") as manifest:
        manifest.write("  d: {kind: tau_burdens, table: table.csv}\n")
    cell = """import time
(folder.parents[1] / f"{folder.parent.name}.started").touch()
while folder.parent.name == "c" or not (folder.parents[1] / "c.started").exists():
    time.sleep(0.05)
1 / 0"""
    with pytest.raises(ChapterFailed, match="second failed on cohort d: .*ZeroDivisionError"):
        run(cell, jobs=2)
    assert {path.name for path in (tmp_path / "_build/results").glob("*/*")} == {"first"}
