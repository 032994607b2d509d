import numpy as np
import pytest

from helpers.slides.tiles import scan
from helpers.threads import MAX_THREADS, prefetch
from planted import Scene, opened, write_svs


@pytest.mark.parametrize(("tile_px", "halo_px", "mpp"), [(100, 0, None), (333, 17, None), (128, 40, 0.8)])
def test_cores_cover_the_tissue_once_and_halos_hold_their_neighbours(tmp_path, tile_px, halo_px, mpp):
    with opened(write_svs(tmp_path / "a.svs", Scene(radius_um=120).rgb())) as section:
        shape = section.slide.shape_at(mpp or 0.5)
        whole = section.slide.read(-halo_px, -halo_px, shape[0] + 2 * halo_px, shape[1] + 2 * halo_px, mpp=mpp or 0.5)
        visits, tissue_px = np.zeros(shape, int), 0
        for tile in scan(section, lambda tile: tile, mpp=mpp, tile_px=tile_px, halo_px=halo_px):
            visits[tile.top :, tile.left :][: tile.height, : tile.width] += 1
            tissue_px += tile.under(section.survey.tissue, section.survey.cell_um).sum()
            assert np.array_equal(tile.rgb, whole[tile.top :, tile.left :][: len(tile.rgb), : tile.rgb.shape[1]])
    assert visits.max() == 1
    assert visits[0, 0] == 0, "glass is skipped"
    assert tissue_px * (mpp or 0.5) ** 2 == pytest.approx(np.pi * 120**2, rel=0.03)


def test_work_runs_only_a_little_ahead_of_the_caller():
    started = []
    results = prefetch(lambda item: started.append(item) or item, range(1000))
    assert [next(results), next(results)] == [0, 1]
    assert len(started) <= MAX_THREADS + 3
