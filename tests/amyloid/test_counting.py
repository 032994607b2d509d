import numpy as np
import pytest

from helpers.amyloid.blobs import find_deposits
from helpers.amyloid.counting import count_deposits
from helpers.amyloid.fields import densest_fields
from helpers.amyloid.heatmaps import Heatmaps
from helpers.slides.regions import CORTEX, OUTSIDE, WHITE_MATTER
from planted import Scene, opened, write_tiff

HALF = {"cored": 0.5, "diffuse": 0.5, "caa": 0.5}


def heat(*discs, side=75):
    """Each disc is a channel, a row, a column, a radius in cells and a confidence."""
    confidence, (y, x) = np.zeros((side, side, 3), np.uint8), np.ogrid[:side, :side]
    for channel, row, column, radius, value in discs:
        distance = np.hypot(y - row, x - column)
        confidence[..., channel] |= np.where(distance <= radius, 255 * value - 3 * distance, 0).astype(np.uint8)
    return confidence


def places(confidence, thresholds=HALF):
    found, _ = find_deposits(confidence, 8, thresholds)
    return sorted((kind, y // 8, x // 8) for kind, x, y in found[["kind", "x_um", "y_um"]].to_numpy())


def test_each_kind_is_found_at_its_peak_and_faint_blobs_and_specks_are_not():
    strong = [(0, 10, 20, 2, 0.9), (1, 30, 10, 3, 0.9), (2, 50, 60, 3, 0.9)]
    assert places(heat(*strong, (0, 60, 10, 2, 0.4), (1, 10, 60, 0, 1))) == [
        ("caa", 50, 60),
        ("cored", 10, 20),
        ("diffuse", 30, 10),
    ]
    assert places(heat()) == []


def test_touching_cored_plaques_are_two_and_a_flat_top_is_one():
    assert places(heat((0, 10, 20, 2, 0.9), (0, 10, 26, 2, 0.9))) == [("cored", 10, 20), ("cored", 10, 26)]
    flat = heat()
    flat[20:35, 20:35, 0] = 255
    assert [kind for kind, *_ in places(flat, {"cored": 0.5})] == ["cored"]


def test_a_plaque_is_cored_or_diffuse_and_never_both_or_neither():
    plaque = heat((0, 30, 30, 2, 0.6), (1, 30, 30, 3, 0.35))
    assert places(plaque, HALF | {"cored": 0.4}) == [("cored", 30, 30)]
    assert places(plaque, HALF | {"cored": 0.7}) == [("diffuse", 30, 30)]


def test_the_wide_corona_of_a_cored_plaque_is_not_counted_again_but_its_neighbour_is():
    found = places(heat((0, 30, 30, 2, 0.9), (1, 30, 30, 8, 0.7), (1, 30, 50, 3, 0.7)))
    assert found == [("cored", 30, 30), ("diffuse", 30, 50)]


def test_fields_are_the_densest_in_turn_and_do_not_overlap():
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(0, (200, 300), (400, 2)).T
    fields = densest_fields(rows, columns, np.ones((200, 300), bool), 50, 4)
    corners = [(top, left) for top in [*range(0, 150, 16), 150] for left in [*range(0, 250, 16), 250]]

    def count(top, left):
        return np.count_nonzero((rows >= top) & (rows < top + 50) & (columns >= left) & (columns < left + 50))

    assert list(fields["rank"]) == [1, 2, 3, 4]
    for top, left, n in fields[["top", "left", "count"]].to_numpy():
        assert (top, left) in corners
        assert n == count(top, left) == max(count(*corner) for corner in corners)
        corners = [(y, x) for y, x in corners if abs(y - top) >= 50 or abs(x - left) >= 50]


def test_a_field_stays_on_the_slide_and_holds_tissue():
    tissue, none = np.zeros((20, 300), bool), np.array([], int)
    tissue[:, 290:] = True
    assert densest_fields(none, none, tissue, 50, 3).to_numpy().tolist() == [[1, 0, 250, 20, 50, 0, 200]]


def test_counts_follow_regions_exclusions_and_stain(tmp_path):
    with opened(write_tiff(tmp_path / "slide.tif", Scene(mpp=1, radius_um=999).rgb(), mpp=1)) as section:
        region_map = np.full(section.survey.tissue.shape, CORTEX, np.uint8)
        region_map[:, region_map.shape[1] * 2 // 5 :], region_map[len(region_map) * 4 // 5 :] = WHITE_MATTER, OUTSIDE
        # In cortex; in white matter, but reaching over the border at column 30; excluded; and on no stain.
        confidence = heat(*[(0, row, column, 2, 0.9) for row, column in [(10, 10), (30, 31), (68, 10), (50, 50)]])
        stained = np.zeros((75, 75), np.uint8)
        stained[10, 10] = stained[30, 31] = stained[68, 10] = 255
        counted = count_deposits(section, Heatmaps(confidence, stained, 8), region_map, HALF, 0.128**2, 2)
    cored = counted.counts.query("kind == 'cored'").set_index("region")
    assert cored["count"].to_dict() == {"tissue": 2, "cortex": 1, "white_matter": 1}
    assert cored.at["cortex", "count_touching"] == 2
    assert cored.at["cortex", "area_mm2"] == pytest.approx(0.24 * 0.48)
    assert cored.at["cortex", "stained_fraction"] == pytest.approx(1 / (30 * 60))
    assert counted.plaques[["x_px", "y_px", "region"]].to_numpy().tolist() == [
        [84, 84, "cortex"],
        [252, 244, "white_matter"],
    ]
    assert counted.fields.query("kind == 'cored'")[["count", "width_px"]].to_numpy().tolist() == [[1, 128], [1, 128]]
