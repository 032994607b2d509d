"""A real scheduler and two worker processes, on loopback."""

import threading
import time

import psutil
from distributed import Client, LocalCluster

from planted import Scene, write_svs
from studies import pathbook, write_study


def test_workers_give_the_local_results_even_if_one_is_killed_mid_slide(tmp_path):
    for at in range(6):
        scene = Scene(side_um=640, radius_um=280, seed=at)
        write_svs(tmp_path / f"{at}.svs", scene.stain(scene.cover(0.05 * (at + 1), 4)).rgb())
    (tmp_path / "6.svs").write_bytes(b"not a slide")
    manifest = write_study(tmp_path, "tau_slides", [{"slide_id": at, "path": f"{at}.svs"} for at in range(7)])
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        killed, finished = [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not finished.is_set():
                for worker in list(cluster.workers.values()):
                    if not killed and any(
                        task.key.startswith("_work")
                        for task in list(cluster.scheduler.workers[worker.worker_address].processing)
                    ):
                        psutil.Process(worker.pid).kill()
                        killed.append(worker)
                time.sleep(0.005)

        threading.Thread(target=kill_a_busy_worker).start()
        try:
            run = pathbook(
                "run",
                manifest,
                "--only=tau_segmentation",
                "--out",
                tmp_path / "far",
                "--scheduler",
                cluster.scheduler_address,
            )
        finally:
            finished.set()
        assert run.exit_code == 0, run.output
        assert killed
        assert any(client.run(lambda: "helpers.tau.burden" in __import__("sys").modules).values())
    assert pathbook("run", manifest, "--only=tau_segmentation", "--out", tmp_path / "near").exit_code == 0
    for name in ("excluded.csv", "c/tau_segmentation/measured.csv"):
        assert (tmp_path / "far/results" / name).read_bytes() == (tmp_path / "near/results" / name).read_bytes()


def test_a_scheduler_that_is_not_there_is_an_error_before_any_chapter(tmp_path):
    run = pathbook(
        "run",
        write_study(tmp_path, "tau_burdens", "slide_id,region,burden\na,tissue,0.1\n"),
        "--scheduler",
        "nonsense://127.0.0.1",
    )
    assert run.exit_code == 1 and "no Dask scheduler answers" in run.output
    assert not (tmp_path / "_build").exists()
