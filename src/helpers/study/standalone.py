"""Prepares a notebook that runs outside the runner, in JupyterLab or under plain papermill, and prints its job.

It runs as a process of its own, so that a notebook does not import, and is not made stale by, the runner's code.
"""

import sys
from pathlib import Path

from rich.console import Console

from helpers.errors import ChapterFailed, InputError, suggest
from helpers.study import runner
from helpers.study.job import Job
from helpers.study.planning import is_current, plan
from helpers.study.study import open_study


def prepare(chapter: str, manifest: str, cohort: str) -> Job:
    study, console = open_study(Path(manifest) if manifest else None, only=[chapter]), Console(stderr=True, quiet=True)
    fitting = [name for name in study.manifest.cohorts if study.wanted(name)]
    if study.problems or (cohort and cohort not in fitting):
        raise InputError(
            *study.problems or [f"{chapter} does not run on a cohort '{cohort}'. {suggest(cohort, fitting)}"]
        )
    with runner.locked(study):
        (loaded,) = runner.load_cohorts(study, [cohort or fitting[0]], console)
        if loaded.missing:
            raise InputError(loaded.missing)
        *earlier, own = (page for page in plan(study, loaded) if page.notebook in study.wanted(loaded.name))
        runner.run_pages(study, earlier, {page.folder for page in earlier if is_current(study, page)}, console)
        return runner.job_for(study, own, study.out / "scratch" / loaded.name)


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(prepare(*sys.argv[1:]).model_dump_json().encode())
    except (InputError, ChapterFailed) as error:
        sys.exit(str(error))
