"""The kernels' cache, and stopping a kernel that is running."""

import os
import signal
import subprocess
import sys
import threading

import pandas as pd
import pytest

from combatlab.lab import jit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.runner import run_jobs

left = threading.Event()


@jit.kernel
def spin(turns):
    for _ in range(turns):
        heed_interrupt()


@simulation(version=1)
def endless(games, seed):
    try:
        spin(10**15)
    finally:
        left.set()
    return pd.DataFrame({"game": games})


@pytest.fixture
def ctrl_c():
    spin(1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    yield
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_a_kernel_in_the_main_thread(ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        spin(10**15)


def test_ctrl_c_stops_the_workers_too(ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        run_jobs([Job("endless", endless, {}, 1, 0)])
    assert left.wait(30)


def test_a_damaged_cache_is_compiled_again_and_an_old_one_is_pruned(tmp_path):
    old, foreign = tmp_path / ("0" * 16), tmp_path / "someone_elses"
    for folder in old, foreign:
        folder.mkdir()
        os.utime(folder, (0, 0))

    def run():
        code = "from combatlab.lab.seeds import game_seeds; print(game_seeds(0, range(1)))"
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True).stdout

    first = run()
    assert (old.exists(), foreign.exists()) == (False, True)
    entry, callee = sorted(tmp_path.rglob("*.nbi"), key=lambda file: len(file.parts))
    entry.write_bytes(b"")
    callee.write_bytes(callee.read_bytes()[:-20])
    assert run() == first


def test_the_cache_key_follows_a_kernel_through_a_packages_init(tmp_path, monkeypatch):
    room = tmp_path / "combatlab" / "room"
    room.mkdir(parents=True)
    (room / "__init__.py").write_text("from .inner import step")
    (room.parent / "caller.py").write_text("from combatlab.room import step")
    monkeypatch.setattr(jit, "_ROOT", tmp_path)
    keys = set()
    for name, text in ("inner", "step = 1"), ("inner", "step = 2"), ("__init__", "from .inner import step  # other"):
        (room / f"{name}.py").write_text(text)
        keys.add(jit._cache_folder.__wrapped__("combatlab.caller"))
    assert len(keys) == 3
