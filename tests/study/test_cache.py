import os

import pytest

from helpers.study import cache
from helpers.study.cache import atomic, code_digest, file_digest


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


def test_a_large_file_is_hashed_again_only_when_its_size_or_time_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LARGE_BYTES", 1)
    (file := tmp_path / "slide").write_text("one")
    first, time = file_digest(file, tmp_path), file.stat().st_mtime_ns
    file.write_text("two")
    os.utime(file, ns=(time, time))
    assert file_digest(file, tmp_path) == first
    os.utime(file, ns=(time, time + 1000))
    assert file_digest(file, tmp_path) == file_digest(file) != first


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (file := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(file) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
