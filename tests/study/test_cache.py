"""What a stored result is keyed by, and when it is removed."""

import json
import os
import shutil
import subprocess
import sys

import pydicom
import pytest
import timm
from safetensors.torch import save_file

from helpers import files, shipped
from helpers.files import atomic, file_digest
from helpers.learning.encoders import load_encoder
from helpers.slides.formats import companions
from helpers.study import cache, code_digests
from helpers.study.code_digests import code_digest
from helpers.study.fingerprints import hash_of
from helpers.study.runner.notebooks import all_notebooks
from planted import Scene, write_svs
from studies import pathbook, result, write_study


def test_only_helpers_that_are_imported_change_a_fingerprint(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {
        "a.py": "def f():\n    from helpers.sub import b",
        "sub/b.py": "import helpers.c",
        "c.py": "",
        "unused.py": "",
    }
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    changed = {}
    for name, source in files.items():
        before = code_digest("from helpers.a import f", tmp_path)
        (tmp_path / name).write_text(source + "\nx = 1")
        changed[name] = code_digest("from helpers.a import f", tmp_path) != before
    assert changed == {"a.py": True, "sub/b.py": True, "c.py": True, "unused.py": False}


def test_only_libraries_that_a_measurement_uses_change_its_fingerprint(monkeypatch):
    before, version, changed = code_digest("import helpers.tau.burden"), code_digests._version, set()
    for library in code_digests.library_versions():
        monkeypatch.setattr(code_digests, "_version", lambda name, new=library: "99" if name == new else version(name))
        if code_digest("import helpers.tau.burden") != before:
            changed.add(library)
    assert {"numpy", "imagecodecs", "openslide-bin", "opencv-python-headless", "simplejpeg"} <= changed
    assert not changed & {"typer", "rich", "papermill", "jupyter-book", "dask", "packaging", "lifelines"}


def test_the_tables_behind_a_simulator_are_in_its_fingerprint(tmp_path, monkeypatch):
    shutil.copytree(shipped.ROOT / "data/rajab2023", tmp_path / "data/rajab2023")
    monkeypatch.setattr(shipped, "ROOT", tmp_path)
    before = code_digest("import helpers.simulate.donors")
    with (tmp_path / "data/rajab2023/fig2_counts.csv").open("a") as table:
        table.write("\n")
    assert code_digest("import helpers.simulate.donors") != before


def test_old_code_in_an_open_kernel_stores_nothing_under_the_new_codes_key(tmp_path):
    shutil.copytree(shipped.PACKAGE, tmp_path / "src/helpers")
    (tmp_path / "src/helpers/answer.py").write_text("def answer(): return 'old'")
    program = """import pathlib, sys, types
from helpers import answer
from helpers.study.fingerprints import once
if sys.argv[1:]:
    pathlib.Path(answer.__file__).write_text("def answer(): return 'the new'")
print(once(types.SimpleNamespace(cache=pathlib.Path("cache")), answer.answer))"""

    def session(*edit):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": "src"}, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-c", program, *edit], check=True, **options)

    assert "Restart the kernel" in session("edit").stderr
    assert session().stdout == "the new\n"


def test_files_of_equal_size_and_time_that_swap_names_swap_fingerprints(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 1)
    a, b = tmp_path / "a", tmp_path / "b"
    for file in (a, b):
        file.write_text(file.name)
        os.utime(file, ns=(1, 1))
    before = [file_digest(file, tmp_path) for file in (a, b)]
    for old, new in ((a, tmp_path / "c"), (b, a), (tmp_path / "c", b)):
        old.rename(new)
    assert [file_digest(file, tmp_path) for file in (b, a)] == before
    monkeypatch.delattr(files.hashlib, "file_digest")
    assert file_digest(b, tmp_path) == before[0], "an untouched file is not read again"


def test_an_encoders_config_is_in_the_keys_of_its_page_and_of_its_features(tmp_path):
    save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "e.safetensors")
    keys = set()
    for side in (64, 96):
        config = {"architecture": "test_resnet", "pretrained_cfg": {"input_size": [3, side, side]}}
        (tmp_path / "config.json").write_text(json.dumps(config))
        keys.add(hash_of({"encoder": load_encoder("e.safetensors", tmp_path)}))
    assert len(keys) == 2
    assert tmp_path / "config.json" in all_notebooks()["tau_mil"].input_files({"encoder": "e.safetensors"}, tmp_path)


def test_a_dicom_slide_rests_on_its_own_series_alone(tmp_path):
    for name, series in {"a0": "1.1", "a1": "1.1", "b0": "1.2"}.items():
        header = pydicom.Dataset()
        header.SeriesInstanceUID, header.SOPClassUID, header.SOPInstanceUID = series, "1.2", "1.3"
        header.save_as(tmp_path / f"{name}.dcm", implicit_vr=True, enforce_file_format=True)
    (tmp_path / "cut.dcm").write_bytes(b"DI")
    assert companions(tmp_path / "a0.dcm") == [tmp_path / "a1.dcm"]
    assert companions(tmp_path / "b0.dcm") == []


FAULT = """import pathlib
from helpers.errors import SlideError
from helpers.slides.levels import TiffLevel
read = TiffLevel.read
def faulty(level, *window):
    if level.pages[0].parent.filename == "b.svs" and pathlib.Path(__file__).with_name("fault").exists():
        raise SlideError("the disk did not answer.")
    return read(level, *window)
TiffLevel.read = faulty
"""


def test_a_slide_is_excluded_only_for_as_long_as_it_cannot_be_read(tmp_path):
    for seed, name in enumerate("ab"):
        write_svs(tmp_path / f"{name}.svs", Scene(side_um=200, radius_um=90, seed=seed).rgb())
    manifest = write_study(tmp_path, "tau_slides", "slide_id,path\na,a.svs\nb,b.svs\n")
    (tmp_path / "sitecustomize.py").write_text(FAULT)

    def run():
        command = [sys.executable, "-c", "from helpers.study.cli import app; app()", "run", "--only=slide_qc", manifest]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, text=True)

    (tmp_path / "fault").touch()
    assert "did not answer" in run()
    assert "slide_qc on c: unchanged" in run()
    (tmp_path / "fault").unlink()
    assert "can be read now" in run()
    assert result(manifest, "excluded.csv").empty


def test_pruning_removes_only_what_nothing_can_use(tmp_path):
    code, slide = {"helpers.errors": code_digest("import helpers.errors")}, str(tmp_path)
    entries = {
        "current": (code, slide, "now"),
        "of a slide that moved": (code, "/gone/a.svs", "now"),
        "of another study's slide": (code, __file__, "other"),
        "of no slide": (code,),
        "old code": ({"helpers.errors": "old"}, slide, "now"),
        "old content": (code, slide, "before"),
        "of a deleted slide": (code, "/gone/b.svs", "other"),
        "overwritten by the user": ({"helpers.errors": "old"},),
    }
    (folder := tmp_path / "step").mkdir()
    for name, entry in entries.items():
        (folder / name).write_text("entry")
        cache.register(tmp_path, folder / name, *entry)
    for name in ("overwritten by the user", "0" * 32):
        (folder / name).write_text("my own")
    cache.prune(tmp_path, [(slide, "now")])
    assert set(entries) - {file.name for file in folder.iterdir()} == {"old code", "old content", "of a deleted slide"}
    assert (folder / ("0" * 32)).exists()


def test_a_run_removes_the_measurements_of_a_slide_that_was_replaced(tmp_path):
    manifest = write_study(tmp_path, "tau_slides", "slide_id,path\na,a.svs\n")
    counts = []
    for seed in range(2):
        write_svs(tmp_path / "a.svs", Scene(side_um=200, radius_um=90, seed=seed).rgb())
        assert pathbook("run", manifest, "--only=slide_qc").exit_code == 0
        counts.append(len(list(tmp_path.glob("_build/cache/*/*"))))
    assert counts[0] == counts[1]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (file := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(file) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
