"""A real Dask scheduler and two workers, on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

from combatlab.abstract_combat.games import duel
from combatlab.command import catalogue
from combatlab.command.cli import main
from combatlab.lab import InputError, cluster, runner
from combatlab.lab.files import CHECKOUT
from combatlab.lab.runner import run_jobs
from tests.toy import job, toy_study, write_notebook


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, its workers, and its process. The tests end them one by one."""
    folder = tmp_path_factory.mktemp("dask")
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT), "TOY_SECONDS_A_BATCH": "0.1"}
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    with contextlib.ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *shared]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for _ in range(600):
            time.sleep(0.1)
            with contextlib.suppress(FileNotFoundError, ValueError):
                address = json.loads((folder / "s.json").read_text())["address"]
                with cluster.connect(address) as (_, threads):
                    if threads == 2:
                        break
        yield address, workers, scheduler


def test_a_cluster_plays_the_same_games_as_threads(dask):
    jobs = [duel("RAB", "MC", {}, "3v3", "small", 20, 1000, 0)]
    with cluster.connect(dask[0]) as (executor, threads):
        pd.testing.assert_frame_equal(run_jobs(jobs, workers=threads, executor=executor), run_jobs(jobs))


def test_the_command_sends_a_notebooks_games_to_the_cluster(dask, tmp_path, monkeypatch):
    write_notebook(tmp_path / "01_dice.ipynb")
    monkeypatch.setattr(catalogue, "NOTEBOOKS", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    assert main(["run", "--out", str(tmp_path / "threads")]) == 0
    monkeypatch.setenv("TOY_SECONDS_A_BATCH", "no number")  # so a batch fails anywhere but on the workers
    assert main(["run", "--out", str(tmp_path / "cluster"), "--scheduler", dask[0]]) == 0
    (threaded,), (sent,) = (tmp_path.glob(f"{out}/figures/toy/data/*") for out in ("threads", "cluster"))
    assert sent.read_bytes() == threaded.read_bytes()


def test_a_worker_with_another_version_is_refused(dask, monkeypatch):
    monkeypatch.setattr(runner, "__version__", "9.9")
    with cluster.connect(dask[0]) as (executor, _), pytest.raises(InputError, match=r"install combatlab 9\.9 there"):
        run_jobs([job()], executor=executor)
    monkeypatch.setattr(cluster, "__version__", "9.9")
    with pytest.raises(InputError, match=r"the worker tcp://.* install combatlab 9\.9 there"), cluster.connect(dask[0]):
        pass


def test_a_worker_killed_half_way_changes_nothing(dask, monkeypatch):
    monkeypatch.setenv("COMBATLAB_SCHEDULER", dask[0])
    study, victim = toy_study(), dask[1][0]

    def kill_half_way():
        while len(list(study.folder.glob("data/*.batches/*.gz"))) < 20:
            time.sleep(0.01)
        victim.kill()

    threading.Thread(target=kill_half_way, daemon=True).start()
    games = study.play([job(200)])
    assert victim.poll() is not None
    pd.testing.assert_frame_equal(games, run_jobs([job(200)]))


@pytest.mark.parametrize("message", ["has no workers", "failed: mend it"])
def test_a_run_ends_when_the_last_worker_or_the_scheduler_is_lost(dask, monkeypatch, message):
    monkeypatch.setattr(cluster, "_SILENCE", 2)
    if message == "has no workers":
        victim = dask[1][1]
    else:  # it has no workers by now, so it is refused at once, unless the run believes that it has
        victim = dask[2]
        monkeypatch.setattr(cluster, "_PATIENCE", 1)
        with pytest.raises(InputError, match="has no workers"), cluster.connect(dask[0]):
            pass
        real = cluster._Watched.wait_for_workers
        monkeypatch.setattr(cluster._Watched, "wait_for_workers", lambda self, wait: wait == 1 or real(self, 60))
    with pytest.raises(InputError, match=message), cluster.connect(dask[0]) as (executor, _):
        threading.Timer(0.5, victim.kill).start()
        run_jobs([job(5000)], executor=executor)


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), cluster.connect(address):
            pass
