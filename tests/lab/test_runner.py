import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from combatlab.lab import InputError, read_games
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import below, game_seeds, next_bits, uniform
from combatlab.lab.store import Store, check_stored
from tests.toy import dice, job


class Recorder(ThreadPoolExecutor):
    """Notes the games that it is asked for, and is interrupted after `limit` batches."""

    def __init__(self, limit=None):
        super().__init__(1)
        self.games, self.limit = [], limit

    def submit(self, function, job, games, version):
        if len(self.games) == self.limit:
            raise KeyboardInterrupt
        self.games.append(games)
        return super().submit(function, job, games, version)


def test_generator_is_splitmix64():
    state = np.array([1234567], dtype=np.uint64)
    assert [next_bits(state) for _ in range(2)] == [6457827717110365317, 3203168211198807973]


def test_draws_are_uniform():
    state = game_seeds(0, range(1))
    assert stats.chisquare(np.bincount([below(state, 7) for _ in range(7000)])).pvalue > 0.001
    assert stats.kstest([uniform(state) for _ in range(2000)], "uniform").pvalue > 0.001


def test_a_seed_depends_on_the_game_the_run_and_the_stream_alone():
    assert list(game_seeds(3, range(10))[4:7]) == list(game_seeds(3, range(4, 7)))
    series = [game_seeds(0, range(100)), game_seeds(1, range(100)), game_seeds(0, range(100), "test")]
    assert len(set(np.concatenate(series))) == 300


@pytest.mark.parametrize(("workers", "batch"), [(1, 50), (2, 7), (5, 1)])
def test_same_games_on_any_number_of_workers(workers, batch):
    pd.testing.assert_frame_equal(run_jobs([job(batch=batch)], workers=workers), run_jobs([job()], workers=1))


def test_labels_lead_and_a_repeated_job_is_played_once():
    recorder = Recorder()
    rows = run_jobs([Job("dice", dice, {}, 2, 0, labels={"side": s}) for s in "ab"], workers=1, executor=recorder)
    assert rows.iloc[:, :2].to_numpy().tolist() == [["a", 0], ["a", 1], ["b", 0], ["b", 1]]
    assert recorder.games == [range(2)]


def test_stored_games_equal_played_games_and_are_not_played_again(tmp_path):
    played = run_jobs([job()], store=Store(tmp_path))
    loaded = run_jobs([job()], store=Store(tmp_path), executor=Recorder(limit=0))
    pd.testing.assert_frame_equal(loaded, played, check_exact=True)


def test_an_interrupted_run_resumes_to_the_same_file_even_with_another_batch_size(tmp_path):
    run_jobs([job()], store=Store(tmp_path / "whole"))
    with pytest.raises(KeyboardInterrupt):
        run_jobs([job()], workers=1, store=Store(tmp_path / "broken"), executor=Recorder(limit=6))
    recorder = Recorder()
    run_jobs([job(batch=7)], workers=1, store=Store(tmp_path / "broken"), executor=recorder)
    assert 20 <= sum(map(len, recorder.games)) <= 25
    (whole,), (resumed,) = (tmp_path / "whole").iterdir(), (tmp_path / "broken").iterdir()
    assert resumed.read_bytes() == whole.read_bytes()


def test_whatever_decides_the_games_is_in_the_key():
    assert len({j.key for j in (job(), job(games=51), job(seed=1), job(sides=8))}) == 4
    assert job(batch=3).key == job().key


def test_published_games_are_read_and_never_written(tmp_path):
    run_jobs([job()], store=Store(tmp_path / "published"))
    recorder = Recorder()
    run_jobs([job(), job(games=1)], store=Store(tmp_path / "own", tmp_path / "published"), executor=recorder)
    assert recorder.games == [range(1)]
    assert len(list((tmp_path / "published").iterdir())) == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-9], "truncated or damaged"),
        (lambda content: b"", "truncated or damaged"),
        (lambda content: content[:99] + bytes([content[99] ^ 1]) + content[100:], "truncated or damaged"),
        (lambda content: gzip.compress(gzip.decompress(content).replace(b'"format": 1', b'"format": 2')), "upgrade"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(tmp_path, damage, message):
    run_jobs([job()], store=Store(tmp_path))
    (file,) = tmp_path.iterdir()
    file.write_bytes(damaged := damage(file.read_bytes()))
    for read in (lambda: check_stored(tmp_path), lambda: run_jobs([job()], store=Store(tmp_path))):
        with pytest.raises(InputError, match=f"{file.name}.*{message}"):
            read()
    assert file.read_bytes() == damaged


def test_a_file_describes_the_job_that_replays_it(tmp_path):
    run_jobs([job(sides=20)], store=Store(tmp_path))
    header, rows = read_games(next(tmp_path.iterdir()))
    assert list(Job.from_description("dice", header["job"]).play(range(3, 5))["roll"]) == list(rows["roll"][3:5])
    with pytest.raises(InputError, match="another version"):
        Job.from_description("dice", header["job"] | {"version": 0})


@simulation("toy.coins")
def coins(games, seed):
    return pd.DataFrame({"game": games})


def test_a_simulation_keeps_the_key_of_its_stored_games_wherever_it_moves():
    description = Job("coins", coins, {}, 5, 0).description
    assert description == {"function": "toy.coins", "version": 1, "parameters": {}, "games": 5, "seed": 0}
    assert Job.from_description("coins", description).function is coins
