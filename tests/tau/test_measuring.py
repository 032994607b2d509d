import numpy as np
import pandas as pd
import pytest
import shapely
from skimage.measure import label

from helpers.slides.regions import CORTEX, WHITE_MATTER, StainMaps, drawn_map
from helpers.study.chapter.aggregates import labelled_by_user, read_labels
from helpers.tau.aggregates import measure_aggregates
from helpers.tau.burden import depth_profile, measure_burden
from planted import Scene, opened, write_tiff


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    scene = Scene(side_um=601.5)
    scene.stain(scene.cover(0.1, 3) | ((abs(scene.x - scene.y) < 1) & (abs(scene.x - 300) < 150)))
    with opened(write_tiff(tmp_path_factory.mktemp("tau") / "a.tif", scene.rgb())) as section:
        yield scene, section, drawn_map(section, None)


@pytest.mark.parametrize("tile_px", [97, 256])
def test_burden_and_aggregates_do_not_depend_on_the_tile_size(planted, tile_px):
    _, section, region_map = planted
    tiled, whole = (measure_burden(section, region_map, 0.25, tile_px=size) for size in (tile_px, 4096))
    pd.testing.assert_frame_equal(tiled.table, whole.table, check_exact=True)
    assert np.array_equal(tiled.stained, whole.stained)
    pd.testing.assert_frame_equal(
        *(measure_aggregates(section, region_map, 0.25, tile_px=size) for size in (tile_px, 4096)), check_exact=True
    )


def test_aggregates_are_the_planted_objects_and_their_outlines_have_their_areas(planted):
    scene, section, region_map = planted
    found = measure_aggregates(section, region_map, 0.25, tile_px=200, outlines=True)
    areas = np.bincount(label(scene.stained & (region_map.repeat(2, 0).repeat(2, 1)[:1203, :1203] > 0)).ravel())[1:] / 4
    assert sorted(found["area_um2"]) == sorted(areas[(areas >= 7.5) & (areas <= 2500)])
    assert found["extent_um"].max() > 400, "the long thread is measured whole"
    outlines = shapely.from_wkb(found["outline"])
    assert shapely.area(outlines) / 4 == pytest.approx(found["area_um2"])
    assert shapely.get_x(shapely.centroid(outlines)) == pytest.approx(found["x_px"])


def test_the_sensitivity_curve_is_the_burden_at_each_threshold(planted):
    _, section, region_map = planted
    curve = measure_burden(section, region_map, 0.25).sensitivity.set_index("threshold")["burden"]
    assert [measure_burden(section, region_map, cut).table["burden"][0] for cut in (0.25, 0.6)] == curve[
        [0.25, 0.6]
    ].tolist()


def test_the_depth_profile_follows_a_planted_gradient():
    x = np.tile(np.arange(100), (100, 1))
    region_map = np.where(x < 50, CORTEX, WHITE_MATTER)
    profile = depth_profile(StainMaps(region_map, (x + 0.5) / 100, cell_um=8), step_um=80, n_steps=3)
    assert profile["distance_um"].tolist() == [-200, -120, -40, 40, 120, 200]
    assert profile["burden"].to_numpy() == pytest.approx(0.5 + profile["distance_um"] / 800)
    assert depth_profile(StainMaps(region_map * (abs(x - 50) > 20), x / 100, 8), 80, 3).empty


def test_a_users_labels_go_to_the_objects_at_their_points(tmp_path):
    (tmp_path / "l.csv").write_text(
        "slide_id;x_px;y_px;label\n007;10,5;11;Artifact\n007;50;50;\n007;90;91;aggregate\n007;500;5;artefact\n"
    )
    objects = pd.DataFrame({"x_px": [10, 50, 90], "y_px": [10, 50, 90]})
    assert labelled_by_user(objects, read_labels(tmp_path / "l.csv"))["is_artefact"].to_dict() == {0: True, 2: False}
