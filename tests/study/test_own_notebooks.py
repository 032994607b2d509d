"""A student's copy of a chapter, and repeating a run from its record."""

import json

import nbformat
import pytest

from studies import pathbook, write_study

TABLE = "slide_id,region,burden\na,tissue,0.1\nb,tissue,0.2\n"
OWN = "notebooks: {tau_burden: tau_burden.ipynb}\n"


def add_cell(file, source):
    notebook = nbformat.read(file, 4)
    notebook.cells.insert(3, nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, file)


def test_an_edited_copy_makes_the_page_without_its_paths_and_the_record_repeats_it(tmp_path):
    manifest = write_study(tmp_path, "tau_burdens", TABLE, OWN)
    assert "notebooks:" in pathbook("copy", "tau_burden", tmp_path).output
    assert "left alone" in pathbook("copy", "tau_burden", tmp_path).output
    add_cell(tmp_path / "tau_burden.ipynb", "print('Mine', 6 * 7, run.folder)")
    assert pathbook("book", manifest, "--profile=quick", "--set=tau_burden.seed=5").exit_code == 0
    site = tmp_path / "_build/html"
    for file in (site / "c/tau_burden.html", site / "_sources/c/tau_burden.ipynb"):
        assert "Mine 42 [local path]" in file.read_text() and tmp_path.name not in file.read_text()

    again = ("run", manifest, "--repeat", site / "run.json", "--out", tmp_path / "again", "--strict")
    assert "run.json: none" in pathbook(*again).output
    assert json.loads((tmp_path / "again/results/run.json").read_text())["chapters"][0]["seed"] == 5
    (tmp_path / "table.csv").write_text(TABLE.replace(",", ";"))
    changed = pathbook(*again)
    assert changed.exit_code == 1 and "Not as recorded: c, table" in changed.output


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.unlink(), "is not a file"),
        (lambda file: file.write_text("{}"), "is not a chapter"),
        (lambda file: add_cell(file, "x = = 1"), "syntax error in `x = = 1`"),
        (lambda file: add_cell(file, "from helpers.study.viewer import show_views"), "now in helpers.study.chapter"),
        (lambda file: add_cell(file, "from helpers.stats import gone"), "does not have: helpers.stats.gone"),
    ],
)
def test_a_notebook_that_cannot_run_is_named_by_check(tmp_path, spoil, cause):
    manifest = write_study(tmp_path, "tau_burdens", TABLE, OWN)
    pathbook("copy", "tau_burden", tmp_path)
    spoil(tmp_path / "tau_burden.ipynb")
    check = pathbook("check", manifest)
    assert check.exit_code == 1 and "notebooks > tau_burden" in check.output and cause in " ".join(check.output.split())
