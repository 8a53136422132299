import numpy as np
import pytest

from combatlab.lab.seeds import MAX_SEED, game_seed, game_seeds, permute_rows


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1, 2**32, MAX_SEED])
def test_the_kernels_draw_what_numpy_does(seed):
    seeds = game_seeds(seed, range(200), "any")
    assert [game_seed(seed, game, "any") for game in range(200)] == seeds.tolist()
    assert game_seed(seed, 2**40) == game_seeds(seed, range(2**40, 2**40 + 1))[0]
    for length, own in enumerate([seed, *seeds.tolist()]):
        permute_rows(np.array([own], np.uint64), rows := np.empty((10, 1 + length % 20), np.int64))
        generator = np.random.default_rng(own)
        assert rows.tolist() == [generator.permutation(len(row)).tolist() for row in rows]
