"""The amyloid chapters, run as a user would run them."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from helpers.amyloid.labels import EDGES, write_boxes
from helpers.simulate.amyloid_slides import training_fields
from planted import Scene, write_qupath
from studies import pathbook, result, write_study

IDS = ["007", "7", "<b>NA</b>"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three labelled PNG images with a grade each, and a fourth with no stain."""
    folder = tmp_path_factory.mktemp("amyloid")
    fields = training_fields(3, 1.0, seed=0)
    for at, field in enumerate(fields):
        Image.fromarray(field.rgb).save(folder / f"{at}.png")
        write_boxes(folder / f"{at}.geojson", field.boxes)
    Image.fromarray(Scene(mpp=1, radius_um=999).rgb()).save(folder / "3.png")
    write_qupath(folder / "gray.geojson", ("Gray matter", shapely.box(0, 0, 500, 768)))
    table = pd.DataFrame({"slide_id": [*IDS, "blank"], "path": [f"{at}.png" for at in range(4)], "mpp": 1})
    table[:3].assign(boxes=[f"{at}.geojson" for at in range(3)]).to_csv(folder / "tiles.csv", index=False)
    table.assign(cerad_cored=[2, 3, 3, 0], regions=["gray.geojson", "", "", ""]).to_csv(
        folder / "slides.csv", index=False
    )
    (folder / "manifest.yaml").write_text(
        "cohorts: {tiles: {kind: amyloid_tiles, table: tiles.csv}, slides: {kind: amyloid_slides, table: slides.csv}}"
    )
    return folder, fields


def run(folder, chapter, *settings):
    options = ["--profile=quick", "--strict", f"--only={chapter}", *(f"--set={setting}" for setting in settings)]
    done = pathbook("run", folder / "manifest.yaml", *options)
    assert done.exit_code == 0, done.output
    return folder / "_build" / "results"


def test_fine_tuned_weights_count_slides_and_feed_the_scores(study):
    folder, fields = study
    results = run(
        folder, "amyloid_model", "amyloid_model.training=fine-tune", "amyloid_model.steps=10", "amyloid_model.n_folds=2"
    )
    (folder / "own.safetensors").write_bytes((results / "tiles/amyloid_model/amyloid.safetensors").read_bytes())
    run(folder, "amyloid_scores", "amyloid_detection.weights=own.safetensors", "amyloid_detection.field_mm2=0.05")

    def read(name):
        return result(folder / "manifest.yaml", f"slides/{name}")

    counts, plaques = read("amyloid_detection/counts.csv"), read("amyloid_detection/plaques.csv")
    cored = counts.query("kind == 'cored' and region == 'tissue'").set_index("slide_id")
    planted = [field.boxes.loc[field.boxes["kind"] == "cored", EDGES] for field in fields]
    assert cored.loc[IDS, "count"].tolist() == pytest.approx([len(boxes) for boxes in planted], abs=3)
    assert set(plaques["slide_id"]) == set(IDS) and cored.at["blank", "count"] == 0
    assert np.allclose(counts["score"], 1000 * counts["count"] / (counts["area_mm2"] * 1e6 / 8**2))

    first = plaques.query("slide_id == '007'")
    assert counts.query("region == 'cortex'")["count"].sum() == (first["x_px"] < 500).sum()
    exported = json.loads((results / "slides/amyloid_detection/plaques/007.geojson").read_text())["features"]
    assert [feature["geometry"]["coordinates"] for feature in exported] == first[["x_px", "y_px"]].to_numpy().tolist()

    top_two = (
        read("amyloid_detection/fields.csv").query("kind == 'cored' and rank <= 2").groupby("slide_id")["score"].mean()
    )
    shown = read("amyloid_scores/figures/fields.csv").query("against == 'score' and kind == 'cored' and n == 2")
    assert shown["spearman"].item() == pytest.approx(top_two.corr(cored["score"], method="spearman"))


def test_check_names_the_row_of_a_wrong_class_and_of_a_missing_pixel_size(tmp_path):
    Image.new("RGB", (99, 99)).save(tmp_path / "a.png")
    write_qupath(tmp_path / "a.json", ("Plaque", shapely.box(0, 0, 9, 9)))
    rows = "slide_id,path,boxes,mpp\na,a.png,a.json,0.5\nb,a.png,a.json,\n"
    done = pathbook("check", write_study(tmp_path, "amyloid_tiles", rows))
    said = " ".join(done.output.split())
    assert done.exit_code != 0
    assert "row 2: slide 'a': a.json: a shape has the class 'Plaque'" in said
    assert "row 3: slide 'b': the file states no plausible pixel size" in said
