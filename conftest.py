"""Settings for pytest and nbval alike."""

import os
import shutil
import signal
import tempfile

import matplotlib
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
matplotlib.use("agg")


def pytest_configure(config):
    # A script's background job starts with Ctrl-C ignored, and would pass that on to the processes that we interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # nbval's kernels inherit these: they write to a scratch folder, and fail at once on games that are not published.
    out = tempfile.mkdtemp(prefix="combatlab-tests-")
    os.environ.update(COMBATLAB_OUT=out, COMBATLAB_PUBLISHED="require")
    config.add_cleanup(lambda: shutil.rmtree(out, ignore_errors=True))


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch, tmp_path):
    """Ordinary tests may play games, each into its own folder."""
    monkeypatch.delenv("COMBATLAB_PUBLISHED")
    monkeypatch.setenv("COMBATLAB_OUT", str(tmp_path / "results"))
