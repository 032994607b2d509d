"""The tau chapters' options for labels, outlines and partly drawn slides."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

from helpers.simulate.tau_slides import Settings, write_cohort
from helpers.simulate.truth import read_truth
from helpers.slides.regions import CORTEX
from planted import Scene, write_qupath, write_svs
from studies import pathbook, result, write_study


def run(manifest, chapter, **settings):
    options = [f"--set={chapter}.{name}={value}" for name, value in settings.items()]
    done = pathbook("run", manifest, "--profile=quick", f"--only={chapter}", *options)
    assert done.exit_code == 0, done.output
    return manifest.parent / "_build/results/c" / chapter


def test_labelled_discs_teach_the_filter_on_an_unlabelled_slide_and_outlines_carry_the_class(tmp_path):
    for seed, name in enumerate("abc"):
        scene = Scene(side_um=400, radius_um=190, nuclei=False, seed=seed)
        for x in range(100, 301, 40):
            for y in (100, 130, 160):
                scene.stain(scene.disc(x, y, scene.rng.uniform(4, 6)))
                scene.stain((abs(scene.x - x) < scene.rng.uniform(8, 15)) & (abs(scene.y - y - 130) < 1.5))
        write_svs(tmp_path / f"{name}.svs", scene.rgb())
    manifest = write_study(tmp_path, "tau_slides", "slide_id,path\na,a.svs\nb,b.svs\nc,c.svs\n")
    run(manifest, "tau_morphology")
    labels = result(manifest, "c/tau_morphology/to_label.csv").query("slide_id != 'c'")
    labels.assign(label=np.where(labels["y_px"] < 400, "Artifact", "aggregate")).to_csv(tmp_path / "labels.csv")

    folder = run(manifest, "tau_morphology", artefact_labels="labels.csv", export_outlines=True)
    found = pd.read_parquet(folder / "aggregates.parquet").query("slide_id == 'c'")
    assert len(found) == 36 and found["is_artefact"].tolist() == (found["y_px"] < 400).tolist()
    assert result(manifest, "c/tau_morphology/profiles.csv")["n_aggregates"].tolist() == [18] * 3
    features = json.loads((folder / "aggregates/c.geojson").read_text())["features"]
    classes = [feature["properties"]["classification"]["name"] for feature in features]
    assert classes == ["Artefact"] * 18 + ["Aggregate"] * 18
    areas = [shapely.geometry.shape(feature["geometry"]).area * 0.5**2 for feature in features]
    assert areas == pytest.approx(found["area_um2"].tolist())


def test_undrawn_tissue_is_predicted_only_on_request_and_a_drawn_region_still_wins(tmp_path):
    write_cohort(tmp_path, Settings(cases=(2, 2, 2), width_px=1536, outlined_share=0.5, seed=5))
    table = pd.read_csv(tmp_path / "table.csv")
    at = table.index[table["regions"].isna()][0]
    name, table.loc[at, "regions"] = table.at[at, "slide_id"], "part.json"
    write_qupath(tmp_path / "part.json", ("Cortex", shapely.box(700, 500, 800, 600)))
    manifest = write_study(tmp_path, "tau_slides", table)

    def regions(**settings):
        folder = run(manifest, "tau_segmentation", region_steps=100, smoothing_um=60, **settings)
        source = result(manifest, "c/tau_segmentation/measured.csv").groupby("slide_id")["regions_from"].first()[name]
        return np.load(folder / f"maps/{name}.npz")["codes"], source

    (drawn, drawn_source), (completed, source) = regions(), regions(complete_drawn=True)
    truth = read_truth(tmp_path / f"{name}.svs").region_cells(1536 // drawn.shape[1])
    assert (drawn_source, source) == ("drawn", "drawn and predicted")
    assert (drawn == truth).mean() < 0.5 and (completed == truth).mean() > 0.85
    assert (drawn == CORTEX).any() and (completed[drawn == CORTEX] == CORTEX).all()
