"""What must hold for any input, tried on inputs that hypothesis draws. The draws are the same in every run."""

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import label

from helpers.slides.geometry import rasterise, trace
from helpers.study.cohorts.cells import Number
from helpers.study.cohorts.sheets import read_csv, write_csv
from helpers.tau.objects import join_seams, split_tile

MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=st.booleans(), fill=st.nothing())
MARKS = [(".", ""), (".", ","), (".", " "), (".", "'"), (",", ""), (",", "."), (",", " ")]  # decimal, thousands


@given(st.integers(0, 10**12), st.integers(0, 4), st.sampled_from(MARKS))
@example(1234, 3, (",", ""))
@example(1234, 0, (".", ","))
def test_a_number_is_read_as_it_was_meant_or_else_refused(digits, n_decimals, marks):
    decimal, thousands = marks
    value = digits / 10**n_decimals
    text = f"{value:,.{n_decimals}f}".translate({ord("."): decimal, ord(","): thousands})
    assert Number()(text, decimal) == value
    if decimal == "." or "," in text:  # with no other number to go by, a lone point is a decimal point
        try:
            assert Number()(text) == value
        except ValueError as error:
            assert "could be" in str(error)


@given(st.text("0123456789.,-+eE% 'nainf", max_size=8))
def test_any_text_gives_a_number_in_range_or_a_message(text):
    try:
        assert 0 <= Number(high=1)(text) <= 1
    except ValueError as error:
        assert str(error).startswith(("is not a number", "could be"))


IDS = st.one_of(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1),
    st.text("'=+-@0. \t\n\",;", min_size=1, max_size=5),
    st.sampled_from(["007", "NA", "nan", "None", "1e5", "True"]),
)


@given(st.lists(st.tuples(IDS, st.floats()), min_size=1, max_size=5))
def test_a_result_table_reads_back_exactly_and_holds_no_formula(tmp_path_factory, rows):
    table, file = pd.DataFrame(rows, columns=["slide_id", "burden"]), tmp_path_factory.getbasetemp() / "table.csv"
    write_csv(table, file)
    pd.testing.assert_frame_equal(read_csv(file), table, check_exact=True)
    assert not pd.read_csv(file, dtype=str, keep_default_na=False)["slide_id"].str.match(r"[=+\-@\t]").any()


@given(MASKS, st.tuples(st.floats(0.3, 40), st.floats(0.3, 40)))
def test_a_traced_mask_is_a_valid_outline_that_rasterises_to_the_mask(mask, cell_px):
    outline = trace(mask, cell_px)
    assert outline.is_valid
    assert outline.area == pytest.approx(mask.sum() * cell_px[0] * cell_px[1])
    assert np.array_equal(rasterise(outline, mask.shape, cell_px), mask)


@given(st.lists(st.tuples(st.integers(-50, 250), st.integers(-50, 250)), min_size=3, max_size=9))
def test_rasterising_keeps_the_cells_whose_centres_shapely_finds_inside(corners):
    outline = shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)
    rows, columns = np.mgrid[:20, :30]
    centres = shapely.points((columns + 0.5) * 7, (rows + 0.5) * 9)
    on_edge = shapely.dwithin(outline.boundary, centres, 1e-6)
    assert np.array_equal(rasterise(outline, (20, 30), (9, 7))[~on_edge], outline.contains(centres)[~on_edge])


@given(MASKS, st.integers(1, 12), st.integers(1, 4), st.integers(4, 200))
def test_joining_tile_seams_gives_the_objects_of_the_whole_image(mask, tile_px, least, most):
    height, width = mask.shape
    found, seams = [], []
    for top in range(0, height, tile_px):
        for left in range(0, width, tile_px):
            tile = mask[top : top + tile_px, left : left + tile_px]
            whole, seam = split_tile(tile, tile, top, left, (least, most))
            found.append(whole)
            seams.append(seam)
    found.append(join_seams(seams, (least, most)))
    ours = []
    for objects in filter(len, found):
        ours += [tuple(pixels) for pixels in np.split(objects.rows * width + objects.columns, objects.starts[1:-1])]
    labels = label(mask)
    expected = [tuple(np.flatnonzero(labels == n)) for n in range(1, labels.max() + 1)]
    assert sorted(ours) == sorted(pixels for pixels in expected if least <= len(pixels) <= most)
