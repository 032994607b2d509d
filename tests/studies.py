"""Running the command, and writing the files of a study."""

import pandas as pd
from typer.testing import CliRunner

from helpers.study.cli import app
from helpers.study.sheets import read_csv


def pathbook(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def write_study(folder, kind, rows, extra=""):
    folder.mkdir(exist_ok=True)
    (folder / "table.csv").write_text(
        rows if isinstance(rows, str) else pd.DataFrame(rows).to_csv(index=False), encoding="utf-8"
    )
    (folder / "manifest.yaml").write_text(
        f"cohorts:\n  c:\n    kind: {kind}\n    table: table.csv\n{extra}", encoding="utf-8"
    )
    return folder / "manifest.yaml"


def result(manifest, name):
    return read_csv(manifest.parent / "_build" / "results" / name)
