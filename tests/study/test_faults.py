"""Runs that are killed, run out of disk or meet another run never leave a result that a later run wrongly trusts."""

import resource
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from planted import Scene, write_svs
from studies import pathbook, write_study

COMMAND = [sys.executable, "-c", "from helpers.study.cli import app; app()", "run", "--only=slide_qc"]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    for at in range(12):
        scene = Scene(side_um=320, radius_um=140, seed=at)
        write_svs(folder / f"{at}.svs", scene.stain(scene.cover(0.1, 4)).rgb())
    manifest = write_study(folder, "tau_slides", [{"slide_id": at, "path": f"{at}.svs"} for at in range(12)])
    assert pathbook("run", manifest, "--only=slide_qc").exit_code == 0
    return manifest


def tables(out):
    return {file.relative_to(out): file.read_bytes() for file in (out / "results").rglob("*.csv")}


def surveys(out):
    return {file: file.stat().st_mtime_ns for file in out.glob("cache/survey/[!.]*")}


def test_a_killed_run_resumes_without_measuring_again_and_a_second_run_is_turned_away(manifest, tmp_path):
    first = psutil.Popen([*COMMAND, manifest, "--out", tmp_path], stdout=subprocess.DEVNULL)
    while not (tmp_path / "work").exists() and first.poll() is None:
        time.sleep(0.005)
    assert "in use by another run" in pathbook("run", manifest, "--out", tmp_path).output
    kernel = []
    while len(surveys(tmp_path)) < 3 and first.poll() is None:
        kernel = kernel or first.children()
    for process in (first, *kernel):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    first.wait()
    finished = surveys(tmp_path)
    assert len(finished) >= 3 and not tables(tmp_path)
    assert pathbook("run", manifest, "--only=slide_qc", "--out", tmp_path).exit_code == 0
    assert finished.items() <= surveys(tmp_path).items()
    assert tables(tmp_path) == tables(manifest.parent / "_build")


def test_a_write_that_fails_is_a_plain_error_and_the_next_run_is_right(manifest, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    failed = subprocess.run(
        [*COMMAND, manifest, "--out", tmp_path], preexec_fn=small_disk, capture_output=True, text=True
    )
    assert failed.returncode == 1 and "File too large" in failed.stderr and "Traceback" not in failed.stderr
    assert not tables(tmp_path)
    assert pathbook("run", manifest, "--only=slide_qc", "--out", tmp_path).exit_code == 0
    assert tables(tmp_path) == tables(manifest.parent / "_build")
