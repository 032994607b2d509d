"""A different marker lies in every place where a user's text can. Only those that the docs list reach the book."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import shapely
import tifffile

from planted import Scene, write_svs
from studies import contents, pathbook

ALLOWED = {"slideid", "caseid", "diagnosis", "brainregion", "antibody", "batch", "title", "cohort", "note", "feature"}
ALLOWED |= {"donorid", "category", "sampleid", "modality"}


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.title, book.properties.creator = "zqsheetzq", "zqauthorzq"
    book.active.append(["zqtitlerowzq"])
    table = pd.DataFrame(rows)
    for row in (list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()):
        book.active.append(row)
    book.create_sheet("zqothersheetzq").append(["zqothercellzq"])
    book.save(path)


def write_slides(folder):
    square = shapely.geometry.mapping(shapely.box(100, 100, 300, 300))
    properties = [
        {"name": "zqshapenamezq"},
        {"classification": {"name": "zqclasszq"}},
        {"classification": {"name": "Cortex"}, "name": "zqcortexnamezq", "metadata": {"note": "zqmetadatazq"}},
    ]
    features = [{"type": "Feature", "geometry": square, "properties": own} for own in properties]
    (folder / "zqoutlineszq.json").write_text(json.dumps({"features": features}))
    vertices = "".join(f'<Vertex X="{x}" Y="{y}"/>' for x, y in square["coordinates"][0])
    (folder / "zqxmlzq.xml").write_text(
        f'<Annotations><Annotation Name="zqlayerzq"><Region Text="zqregiontextzq"><Vertices>{vertices}</Vertices></Region></Annotation></Annotations>'
    )
    rows = []
    for at, outlines in enumerate(["zqoutlineszq.json", "zqxmlzq.xml", None]):
        scene = Scene(side_um=240, radius_um=110, seed=at)
        header = f"zqheaderzq|ScanScope ID = zqscannerzq{at}"
        write_svs(folder / f"zqslidefilezq{at}.svs", scene.stain(scene.cover(0.1, 3)).rgb(), header=header)
        labels = {name: f"zq{name.replace('_', '')}zq" for name in ("diagnosis", "brain_region", "antibody", "batch")}
        ids = {"zqmappedcolumnzq": f"zqslideidzq{at}", "case_id": f"zqcaseidzq{at}"}
        rows.append(ids | labels | {"path": f"zqslidefilezq{at}.svs", "regions": outlines, "zqunusedzq": "zqcellzq"})
    (folder / "zqslidefilezq2.svs").write_text("zqdamagedzq")
    write_workbook(folder / "zqworkbookzq.xlsx", rows)
    (folder / "zqlabelsfilezq.csv").write_text("slide_id,x_px,y_px,label\nzqotherslidezq,1,1,artefact\n")


def write_tables(folder):
    rng, n = np.random.default_rng(0), 40
    dementia = np.arange(n) % 2
    donors = {
        "case_id": [f"zqdonoridzq{at}" for at in range(n)],
        "dementia": dementia,
        "zqfeaturezq": rng.integers(4, size=n) + dementia,
        "type": ["a", "zqcategoryzq", "zqcategoryzq"] * 13 + ["zqrarewordzq"],
        "zqsparsecolumnzq": ["zqsparsenotezq", "zqsecondnotezq"] * 2 + [None] * (n - 4),
        "zqnumbercolumnzq": 9_434_765_000 + rng.permutation(n) * 7 + 300 * dementia,
    }
    write_workbook(folder / "donors.xlsx", donors)
    scores = {
        "case_id": range(n),
        "diagnosis": ["PSP", "CBD"] * 20,
        "gp_nft": 2 * dementia,
        "zqscorenoteszq": "zqremarkzq",
    }
    write_workbook(folder / "scores.xlsx", scores)
    tifffile.imwrite(
        folder / "zqvolumezq.tif", rng.integers(255, size=(16, 64, 64), dtype=np.uint8), description="zqtagzq"
    )
    (folder / "volumes.csv").write_text(
        "sample_id,path,modality,dataset\nzqsampleidzq,zqvolumezq.tif,zqmodalityzq,zqdatasetzq"
    )


def test_only_what_the_docs_list_reaches_the_book(tmp_path):
    (folder := tmp_path / "zqfolderzq").mkdir()
    write_slides(folder)
    write_tables(folder)
    (manifest := folder / "manifest.yaml").write_text("""# zqcommentzq
title: zqtitlezq
cohorts:
  zqcohortzq:
    {kind: tau_slides, table: zqworkbookzq.xlsx, sheet: zqsheetzq, columns: {slide_id: zqmappedcolumnzq}, note: zqnotezq,
     chapters: [slide_qc, tau_burden, tau_morphology]}
  donors: {kind: donors, table: donors.xlsx, sheet: zqsheetzq}
  scores: {kind: tau_scores, table: scores.xlsx}
  volumes: {kind: volumes, table: volumes.csv, chapters: [volume_patches]}
parameters: {tau_morphology: {artefact_labels: zqlabelsfilezq.csv}}
notebooks: {tau_burden: zqnotebookzq.ipynb}
""")
    pathbook("copy", "tau_burden", folder)
    notebook = json.loads((folder / "tau_burden.ipynb").read_text())
    careless = f"run.save(run.table, 'all.csv')\nprint(run.table['path'].iloc[0])\n'{folder}/zqtypedzq'"
    notebook["cells"].insert(3, notebook["cells"][2] | {"id": "careless", "source": careless})
    (folder / "zqnotebookzq.ipynb").write_text(json.dumps(notebook))
    built = pathbook("book", manifest, "--profile=quick")
    assert built.exit_code == 0, built.output
    assert "zqshapenamezq" in built.output and "zqnumbercolumnzq" in built.output, "the terminal does name them"

    found = {}
    for name, content in contents(folder / "_build/html").items():
        text = name.encode() + re.sub(rb"base64,[\w+/=]+", b"", content)
        found |= {marker.decode(): name for marker in re.findall(rb"zq([a-z]{3,20}?)zq", text)}
        assert b"9434765" not in text, name
    assert {marker: name for marker, name in found.items() if marker not in ALLOWED} == {}
    assert set(found) == ALLOWED
