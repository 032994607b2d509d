import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers.simulate.volumes import ABNORMAL, NORMAL, Settings, cell_types, draw_cells, write_cohort


@pytest.mark.parametrize("shortcut", [False, True])
def test_abnormal_cells_are_brighter_only_with_the_shortcut(shortcut):
    gray, types = draw_cells((96, 128, 128), np.full(3, 2.0), (0.5, 0, 0.5), shortcut, np.random.default_rng(0))
    normal, abnormal = (np.percentile(gray[types == kind], 75) for kind in (NORMAL, ABNORMAL))
    assert abnormal / normal == pytest.approx(150 / 114 if shortcut else 1, abs=0.08)


def test_the_classes_have_their_mixtures_and_the_targeted_plane_cuts_both_types(tmp_path):
    write_cohort(tmp_path, Settings(cases=4, second_modality=True, shape=(64, 128, 128)))
    table = pd.read_csv(tmp_path / "table.csv")
    for row in table.itertuples():
        types = cell_types(tmp_path / row.path)
        assert (types == ABNORMAL).sum() / (types > 0).sum() == pytest.approx((0.1, 0.9)[row.label], abs=0.2)
        assert {NORMAL, ABNORMAL} <= set(types[row.target_plane - 1].ravel())
    coarse = tifffile.imread(tmp_path / table.query("modality == 'coarse'")["path"].iloc[0])
    assert (coarse.shape, coarse.dtype) == ((32, 64, 64), np.uint16)
