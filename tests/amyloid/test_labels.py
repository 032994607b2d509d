import numpy as np
import pandas as pd
import pytest
import shapely

from helpers.amyloid.controls import rule_deposits, with_shuffled_boxes
from helpers.amyloid.labels import EDGES, LabelledField, centres, read_fields
from helpers.amyloid.network import Architecture
from helpers.amyloid.windows import PLACE, TARGET, boxed_spots, cut_windows, grid_spots
from helpers.errors import InputError
from planted import DAB, RED, Scene, write_qupath, write_tiff


def fields_of(folder, *shapes, mpp=0.25):
    path = write_tiff(folder / "slide.tif", np.full((800, 1200, 3), 200, np.uint8), mpp=mpp)
    row = {
        "slide_id": "a",
        "case_id": "a",
        "path": path,
        "mpp": None,
        "boxes": write_qupath(folder / "a.json", *shapes),
    }
    return read_fields(pd.Series(row), 1.0)


def test_qupath_labels_come_back_in_microns_from_the_corner_of_their_field(tmp_path):
    (field,) = fields_of(
        tmp_path,
        ("Field", shapely.box(400, 0, 1200, 400)),
        ("Cored plaque", shapely.box(440, 40, 520, 200)),
        ("CAA", shapely.MultiPoint([(800, 200), (800, 700)])),
        ("cored", shapely.box(200, 0, 440, 40)),
        ("Cortex", shapely.box(0, 0, 1200, 800)),
    )
    assert (field.rgb.shape, field.area_mm2) == ((100, 200, 3), pytest.approx(0.02))
    assert field.boxes.to_numpy().tolist() == [
        ["cored", 10, 10, 30, 50],
        ["caa", 76, 26, 124, 74],
        ["ignore", -50, 0, 10, 10],
    ]


def test_an_unknown_class_or_a_whole_slide_without_fields_is_an_error(tmp_path):
    with pytest.raises(InputError, match="a.json: a shape has the class 'Plaque'"):
        fields_of(tmp_path, ("Plaque", shapely.box(0, 0, 9, 9)))
    with pytest.raises(InputError, match="slide.tif: draw rectangles of the class Field"):
        fields_of(tmp_path, mpp=5)


def two_deposits(chromogen=DAB):
    scene = Scene(mpp=1, side_um=300, radius_um=999)
    scene.stain(scene.disc(80, 200, 15) | scene.disc(220, 100, 15), 0.6, chromogen)
    return LabelledField("a", scene.rgb(), 1.0, pd.DataFrame([("cored", 60, 180, 100, 220)], columns=["kind", *EDGES]))


@pytest.mark.parametrize("chromogen", [DAB, RED])
def test_only_the_unboxed_deposit_is_labelled_diffuse(chromogen):
    spots, _, free = grid_spots([two_deposits(chromogen)], 8)
    diffuse = spots[free & (spots[:, TARGET][:, 1] == 1), PLACE]
    assert len(diffuse) > 5 and np.hypot(*(diffuse - (220, 100)).T).max() < 16
    assert np.hypot(*(spots[free, PLACE] - (80, 200)).T).min() > 15


def test_varied_windows_stay_centred_on_their_box():
    field = two_deposits()
    windows = cut_windows(
        [field], boxed_spots([field], "cored").repeat(200, axis=0), Architecture(), np.random.default_rng(0)
    )
    blue = windows[..., 2].mean(axis=0)
    assert np.argwhere(blue > 0.7 * blue.max()).mean(axis=0) == pytest.approx(46.5, abs=1)
    assert windows[:, 47, 47, 2].std() > 0.1


def test_shuffled_boxes_land_on_either_deposit():
    field = two_deposits()
    assert rule_deposits(field) == pytest.approx(np.array([[220, 100], [80, 200]]), abs=2)
    moved = [centres(with_shuffled_boxes(field, np.random.default_rng(seed)).boxes)[0, 0] for seed in range(8)]
    assert set(np.round(moved, -1)) == {80, 220}
