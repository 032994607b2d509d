"""One image under two cases is refused, and how each slide was scanned is read from its file."""

import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

from helpers.slides.scanner import read_scan
from helpers.study.runner.study import open_study
from planted import Scene, write_qupath, write_svs, write_tiff
from studies import pathbook, write_study

RGB = Scene(side_um=300, radius_um=120).rgb()


@pytest.mark.parametrize("kind", ["tau_slides", "amyloid_slides", "amyloid_tiles"])
def test_a_slide_and_its_copy_cannot_be_two_cases(tmp_path, kind):
    write_svs(tmp_path / "a.svs", RGB)
    shutil.copy(tmp_path / "a.svs", tmp_path / "b.svs")
    write_svs(tmp_path / "c.svs", RGB, header="the same scan, with its label removed")
    other = RGB.copy()
    other[:40, :40] = 0
    write_svs(tmp_path / "d.svs", other)
    write_qupath(tmp_path / "none.json")
    rows = [{"slide_id": name, "path": f"{name}.svs", "boxes": "none.json"} for name in "abcd"]
    for command in ("check", "run"):
        refused = pathbook(command, write_study(tmp_path, kind, rows))
        assert refused.exit_code == 1
        assert [f"slide '{name}': the same image is also in row 2" in refused.output for name in "bcd"] == [1, 1, 0]
    assert pathbook("check", write_study(tmp_path, kind, [row | {"case_id": "x"} for row in rows])).exit_code == 0


def test_a_volume_and_its_copy_in_another_format_cannot_be_two_cases(tmp_path):
    voxels = np.random.default_rng(0).integers(255, size=(12, 40, 40), dtype=np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", voxels)
    tifffile.imwrite(tmp_path / "c.tif", voxels[::-1])
    (tmp_path / "b").mkdir()
    for at, plane in enumerate(voxels):
        Image.fromarray(plane).save(tmp_path / f"b/{at}.png")
    checked = pathbook("check", write_study(tmp_path, "volumes", "sample_id,path\na,a.tif\nb,b\nc,c.tif\n"))
    assert "row 3: volume 'b': the same image is also in row 2" in checked.output and "row 4" not in checked.output


@pytest.mark.parametrize("quality", [30, 70, 95])
def test_jpeg_quality_is_read_back(tmp_path, quality):
    Image.fromarray(RGB).save(tmp_path / "a.jpg", quality=quality)
    write_tiff(tmp_path / "a.tif", RGB, tile=(256, 256), compression="jpeg", compressionargs={"level": quality})
    for name in ("a.jpg", "a.tif"):
        assert read_scan(tmp_path / name).quality == pytest.approx(quality, abs=1)


def test_slides_fall_into_batches_by_their_headers_whose_text_stays_out(tmp_path):
    write_svs(tmp_path / "a.svs", RGB, mpp=0.499, header="|ScanScope ID = Ward 7")
    write_svs(tmp_path / "b.svs", RGB - 5, mpp=0.503, header="|ScanScope ID = Ward 9")
    write_tiff(tmp_path / "c.svs", RGB - 9, mpp=0.25)
    manifest = write_study(tmp_path, "tau_slides", [{"slide_id": name, "path": f"{name}.svs"} for name in "abc"])
    assert open_study(manifest).load("c").rows.filter(like="scan_").to_numpy().tolist() == [
        ["0.499–0.503 µm", "scanner 1", "JPEG 4:2:0, quality 90"],
        ["0.499–0.503 µm", "scanner 2", "JPEG 4:2:0, quality 90"],
        ["0.25 µm", "scanner not stated", "lossless"],
    ]
