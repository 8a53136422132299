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


def seeds_in_a_new_process(cache):
    code = "from combatlab.lab.seeds import game_seeds; print(game_seeds(0, range(1)))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True).stdout


def test_a_damaged_kernel_is_compiled_again_and_only_our_old_ones_are_cleared(tmp_path):
    ours = tmp_path / f"combatlab-{os.getuid()}"
    old, foreign = ours / f"kernels-{'0' * 16}", [tmp_path / ("0" * 16), tmp_path / f"kernels-{'0' * 16}", ours / "own"]
    for folder in old, *foreign:
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    first = seeds_in_a_new_process(tmp_path)
    assert not old.exists() and all(folder.exists() for folder in foreign)

    damaged = {}
    for file in ours.rglob("*.kernel"):
        content = file.read_bytes()
        damaged[file] = content[:300] + bytes(byte ^ 0x55 for byte in content[300:1500]) + content[1500:]
        file.write_bytes(damaged[file])
    assert damaged and seeds_in_a_new_process(tmp_path) == first
    assert all(file.read_bytes() != content for file, content in damaged.items())


def test_a_second_user_of_a_shared_cache_runs_nothing_of_the_first(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first = jit._cache_root.__wrapped__()
    assert first.stat().st_mode & 0o077 == 0
    other = os.getuid() + 1
    (tmp_path / f"combatlab-{other}").mkdir()  # under the second user's name, but not theirs
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert tmp_path not in jit._cache_root.__wrapped__().parents


def test_the_cache_key_follows_a_kernel_through_a_packages_init(tmp_path, monkeypatch):
    room = tmp_path / "combatlab" / "room"
    room.mkdir(parents=True)
    (room / "__init__.py").write_text("from .inner import step")
    (room.parent / "caller.py").write_text("from combatlab.room import step")
    monkeypatch.setattr(jit, "_ROOT", tmp_path)
    keys = set()
    for name, text in ("inner", "step = 1"), ("inner", "step = 2"), ("__init__", "from .inner import step  # other"):
        (room / f"{name}.py").write_text(text)
        jit._source.cache_clear()
        keys.add(jit._cache_folder.__wrapped__("combatlab.caller"))
    jit._source.cache_clear()
    assert len(keys) == 3
