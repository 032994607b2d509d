"""The tau chapters on a user's slides, from the manifest to the book."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import timm
from safetensors.torch import save_file
from shapely import box

from books import broken_links, browsing, files_holding, read_pages
from helpers.simulate.tau_slides import Settings, write_cohort
from helpers.simulate.truth import read_truth
from helpers.study.cohorts.sheets import read_csv
from planted import Scene, write_qupath, write_svs
from studies import pathbook, result, write_study

IDS = ["007", "7", "NA", "=1+1", "<script>alert(1)</script> {{ x }} $a^$", "../Zoë"]
TITLE = "<img src=x onerror=alert(2)> {{ 1 }} *b* $y$"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, scenes = tmp_path_factory.mktemp("private-folder"), {}
    for at, name in enumerate(IDS):
        scene = scenes[name] = Scene(side_um=400, radius_um=170, seed=at)
        write_svs(
            folder / f"patient-{at}.svs", scene.stain(scene.cover(0.03 * (at + 1), 4)).rgb(), header="Patient Jane Roe"
        )
    write_svs(folder / "blank.svs", Scene(side_um=200, radius_um=0).rgb())
    (folder / "cut.svs").write_bytes((folder / "patient-0.svs").read_bytes()[:9000])
    write_qupath(folder / "r.geojson", ("Cortex", box(200, 200, 600, 400)), ("White matter", box(200, 400, 600, 600)))
    rows = [
        {"slide_id": name, "path": f"patient-{at}.svs", "diagnosis": ["<b>x</b>", "$y^$"][at % 2]}
        for at, name in enumerate(IDS)
    ]
    rows[0]["regions"] = "r.geojson"
    rows += [{"slide_id": "blank", "path": "blank.svs"}, {"slide_id": "<i>cut", "path": "cut.svs"}]
    save_file(timm.create_model("test_resnet").state_dict(), encoder := folder / "tiny.safetensors")
    (folder / "burdens.csv").write_text("slide_id,region,burden\na,tissue,0.1\n")
    extra = f"""    title: '{TITLE}'
  <b>d: {{kind: tau_burdens, table: burdens.csv}}
title: '{TITLE}'
parameters:
  tau_mil: {{encoder: '{encoder}', architecture: test_resnet}}
  tau_segmentation: {{viewed: ['{IDS[5]}', '{IDS[4]}', blank]}}"""
    manifest = write_study(folder, "tau_slides", rows, extra)
    run = pathbook("book", manifest, "--profile", "quick")
    assert run.exit_code == 0, run.output
    return manifest, scenes, run.output


def test_each_slide_gets_its_planted_burden_and_no_guess_at_cortex(built):
    manifest, scenes, _ = built
    burden = result(manifest, "c/tau_burden/burden.csv").set_index(["region", "slide_id"])
    assert burden.loc["tissue", "burden"].to_dict() == pytest.approx(
        {name: scene.burden for name, scene in scenes.items()}, rel=0.05
    )
    assert burden.loc["cortex", "area_mm2"].to_dict() == pytest.approx({"007": 0.02})
    assert set(result(manifest, "c/tau_morphology/profiles.csv")["slide_id"]) == set(IDS)
    aggregates = pd.read_parquet(manifest.parent / "_build/results/c/tau_morphology/aggregates.parquet")
    assert set(aggregates["slide_id"]) == set(IDS)
    assert not aggregates["is_artefact"].any(), "the filter is off without labels"


def test_exclusions_are_named_everywhere_and_fail_a_strict_run(built):
    manifest, _, output = built
    excluded = result(manifest, "excluded.csv").set_index("id")["reason"]
    assert set(excluded.index) == {"blank", "<i>cut"}
    for reason in excluded:
        assert reason in output
        assert reason in (manifest.parent / "_build/html/index.html").read_text()
    assert pathbook("run", manifest, "--profile", "quick", "--strict").exit_code == 1


def test_the_book_keeps_text_as_text_and_needs_nothing_outside_itself(built):
    site = built[0].parent / "_build/html"
    pages = read_pages(site)
    assert TITLE in pages[site / "index.html"].text
    assert IDS[4] in pages[site / "c/slide_qc.html"].text
    for file, page in pages.items():
        assert "<script>alert" not in file.read_text()
        assert not any("onerror" in attributes for _, attributes in page.elements)
    assert broken_links(pages) == []


def test_hostile_ids_stay_text_in_a_browser(built):
    site = built[0].parent / "_build/html"
    with browsing() as (page, faults):
        for file in read_pages(site):
            page.goto(file.as_uri())
        page.goto((site / "c/tau_segmentation.html").as_uri())
        menu = page.get_by_label("Slide", exact=True)
        menu.select_option(index=1)
        assert menu.locator("option").all_inner_texts() == [f"{IDS[5]} ($y^$)", f"{IDS[4]} (<b>x</b>)"]
        assert TITLE in page.locator(".bd-article h1").inner_text()
        page.goto((site / "search.html").as_uri() + "?q=burden")
        page.locator("ul.search a", has_text=TITLE).first.wait_for()
    assert faults == []


def test_a_users_book_has_only_what_bears_on_their_cohorts(built):
    site = built[0].parent / "_build/html"
    pages = read_pages(site)
    assert site / "own-slides.html" in pages
    for file, page in pages.items():
        assert not re.search("Vizcarra|Koga|Rajab|Song |model card|Cored plaque", page.text), file
    assert "Slides measured: 6." in pages[site / "index.html"].text
    assert "Classifying tauopathies" in pages[site / "departures.html"].text
    offered, whole = read_csv(site / "claims.csv"), result(built[0], "claims.csv")
    assert list(offered) == list(whole)
    assert set(offered["paper"]) == {"Vega 2021"} and whole["paper"].nunique() == 5


def test_no_path_file_name_or_header_reaches_the_book(built):
    site = built[0].parent / "_build/html"
    assert files_holding(site, "private-folder", "Jane Roe", *(f"patient-{at}" for at in range(len(IDS)))) == []


def test_adding_a_slide_or_changing_an_outline_measures_only_that_slide(built, tmp_path):
    manifest = shutil.copytree(built[0].parent, tmp_path / "moved") / "manifest.yaml"

    def newly_measured():
        before = set(manifest.parent.glob("_build/cache/*/*"))
        assert pathbook("run", manifest, "--profile", "quick", "--only", "tau_segmentation").exit_code == 0
        steps = [file.parent.name for file in set(manifest.parent.glob("_build/cache/*/*")) - before]
        return steps.count("survey"), steps.count("measure_burden")

    write_svs(manifest.parent / "new.svs", Scene(side_um=300, radius_um=120).rgb())
    with (manifest.parent / "table.csv").open("a") as table:
        table.write("new,new.svs,,\n")
    assert newly_measured() == (1, 1)
    write_qupath(manifest.parent / "r.geojson", ("Cortex", box(200, 200, 500, 400)))
    assert newly_measured() == (0, 1)


def test_a_cohort_with_no_readable_slide_still_gets_a_book_that_says_why(tmp_path):
    write_svs(tmp_path / "blank.svs", Scene(side_um=200, radius_um=0).rgb())
    manifest = write_study(tmp_path, "tau_slides", "slide_id,path\na,blank.svs\n")
    assert pathbook("book", manifest).exit_code == 0
    assert "could be measured" in (tmp_path / "_build/html/c/slide_qc.html").read_text()
    assert result(manifest, "excluded.csv")["id"].tolist() == ["a"]


def test_regions_are_learned_from_three_outlined_cases_and_the_models_can_be_reused(tmp_path):
    write_cohort(tmp_path, Settings(cases=(2, 2, 2), width_px=1536, outlined_share=0.5, seed=5))
    manifest = write_study(tmp_path, "tau_slides", (tmp_path / "table.csv").read_text())
    settings = {"region_steps": 100, "smoothing_um": 60, "aggregates": "unet", "unet_steps": 50, "unet_widths": "8,16"}

    def measured(*only):
        options = [f"--set=tau_segmentation.{name}={value}" for name, value in settings.items()]
        assert pathbook("run", manifest, *only, *options).exit_code == 0
        return result(manifest, "c/tau_segmentation/measured.csv")

    first = measured("--only=tau_segmentation")
    white = first.query("region == 'white_matter'").set_index("slide_id")
    assert white["regions_from"].tolist() == ["drawn", "predicted"] * 3
    by_threshold = result(manifest, "c/tau_segmentation/sensitivity.csv").query(
        "region == 'white_matter' and threshold == 0.25"
    )
    assert white["burden"].tolist() == pytest.approx(by_threshold["burden"].tolist(), rel=0.2)
    for name in white.index:
        region_map = np.load(tmp_path / f"_build/results/c/tau_segmentation/maps/{name}.npz")["codes"]
        assert (
            region_map == read_truth(tmp_path / f"{name}.svs").region_cells(1536 // region_map.shape[1])
        ).mean() > 0.9
    for name, parameter in {"regions": "region_model", "unet": "unet_model"}.items():
        settings[parameter] = shutil.copy(tmp_path / f"_build/results/c/tau_segmentation/{name}.safetensors", tmp_path)
    pd.testing.assert_frame_equal(measured("--only=tau_morphology"), first)
