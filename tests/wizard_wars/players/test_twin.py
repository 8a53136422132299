"""The kernels against their plain twin: the same legal actions, the same states, and the very same games."""

import numpy as np
import pytest

from combatlab.wizard_wars.games import Series
from combatlab.wizard_wars.model import unit_rows
from combatlab.wizard_wars.players.seat import AUTHOR_SEARCH, HEURISTICS
from combatlab.wizard_wars.players.table import FAULTS, OPPONENT_MODELS, Player, Table
from combatlab.wizard_wars.rules.units import get_rules
from tests.wizard_wars import twin
from tests.wizard_wars.positions import decision, placed, state_of

RULE_SETS = ("paper", "author")
ODD_UNITS = {
    "king": {"health": 30, "ability": "curse"},
    "dwarf_ranged": {"range": 13, "damage": 1, "health": 5},
    "elf_support": {"action_points": 1, "range": 0},
    "orc_melee": {"health": 20, "movement": 0},
    "orc_elite": {"health": 30, "action_points": 1},
}


def scattered(rules, rng):
    """Mixed armies of any size all over the board, square 64 included, so that every effect meets every other."""
    sizes = rng.integers(0, 24, 2)
    squares = iter(rng.permutation([64, *rng.choice(64, sizes.sum() + 1, replace=False)]).tolist())
    names = [["king", *rng.choice(rules.names, size)] for size in sizes]
    return placed(rules, [(side, name, next(squares)) for side in (0, 1) for name in rng.permutation(names[side])])


@pytest.mark.parametrize("name", RULE_SETS)
@pytest.mark.parametrize("seed", range(4))
def test_random_play_agrees_at_every_step(name, seed):
    rng = np.random.default_rng(seed)
    rules = get_rules(name, ODD_UNITS if seed % 2 else {"king": {"health": 60}})
    pieces = scattered(rules, rng)
    fast, plain = state_of(rules, pieces), twin.Game(rules, pieces)
    for _ in range(400):
        actions = plain.legal_actions()
        assert fast.legal_actions() == actions
        # Spells and `end` are favoured, to see many effects come and go.
        odds = np.array([{"move": 1, "attack": 0.3, "end": 6}.get(action[0], 3) for action in actions])
        action = actions[rng.choice(len(actions), p=odds / odds.sum())]
        fast = fast.step(action)
        plain.play(action)
        assert unit_rows(fast) == [unit.row() for unit in plain.units.values()]
        assert fast.result == ({0: 1, 1: 0, None: 0.5}[plain.winner] if plain.over else None)
        if plain.over:
            break


def assert_same_game(rules, pieces, players, seed, most_actions):
    table = Table(logged_actions=20_000)
    outcome = table.play(rules, pieces, players, seed)
    plain = twin.Game(rules, pieces)
    seats = [(HEURISTICS.get(player.name, HEURISTICS["balanced"]), *player) for player in players]
    actions, calls = twin.play_game(plain, seats, seed, most_actions)
    position = state_of(rules, pieces)
    for expected, logged in zip(actions, table.log[: outcome.actions, :3].tolist(), strict=False):
        assert position.in_words(*logged) == expected
        position = position.step(expected)
    if plain.over:
        assert (outcome.actions, outcome.calls) == (len(actions), calls)
        assert outcome.result == {0: 1, 1: 0, None: 0.5}[plain.winner]


@pytest.mark.parametrize("name", RULE_SETS)
@pytest.mark.parametrize("pairing", [("script", "random"), ("greedy", "script"), ("script", "script")])
@pytest.mark.parametrize("seed", range(4))
def test_simple_players_play_the_same_games(name, pairing, seed):
    rules = get_rules(name, ODD_UNITS if seed >= 2 else None)
    pieces = scattered(rules, np.random.default_rng(seed))
    assert_same_game(
        rules,
        pieces,
        [Player(each, opponent_model=OPPONENT_MODELS[seed % 2]) for each in pairing],
        seed,
        most_actions=150,
    )


@pytest.mark.parametrize("name", RULE_SETS)
@pytest.mark.parametrize("game", [0, 15])
def test_mcts_makes_the_same_decisions(name, game):
    series = Series("twin", name, calls=(150, 150), opponent_model=OPPONENT_MODELS[game % 2])
    fixture = series.draw_up(game, seed=1)
    assert_same_game(fixture.rules, fixture.pieces, series.players(fixture.pairing), fixture.seed, most_actions=20)


@pytest.mark.parametrize("name", RULE_SETS)
def test_mcts_with_a_deep_tree_plays_the_same_game(name):
    rules = get_rules(name, {"king": {"health": 6}})
    pieces = placed(rules, [(0, "orc_melee", 27), (0, "king", 17), (1, "elf_support", 36), (1, "king", 47)])
    assert_same_game(rules, pieces, [Player("aggressive", 800), Player("defensive", 500)], 3, most_actions=20)


@pytest.mark.parametrize("name", RULE_SETS)
@pytest.mark.parametrize("mended", [(), ("few_attack",), ("own_goal",), ("retreat",), tuple(FAULTS)])
def test_the_authors_script_plays_the_same_games(name, mended):
    script = Player("script", opponent_model="author", mended=mended)
    rules, seed = get_rules(name, ODD_UNITS if len(mended) == 1 else None), len("".join(mended))
    assert_same_game(rules, scattered(rules, np.random.default_rng(seed)), [script, script], 0, most_actions=50)
    deployed = Series("twin", name, opponent_model="author").draw_up(seed, seed).pieces
    assert_same_game(rules, deployed, [script, Player("random")], 0, most_actions=100)


@pytest.mark.parametrize(
    ("name", "search", "model", "mended", "game"),
    [
        ("author", "author", "author", (), 1),
        ("author", "author", "author", ("first_child", "few_attack"), 2),
        ("author", "author", "weakest", (), 3),
        ("paper", "author", "author", (), 4),
        ("paper", "paper", "author", (), 5),
    ],
)
def test_the_authors_search_makes_the_same_decisions(name, search, model, mended, game):
    series = Series("twin", name, calls=(200, 200), opponent_model=model, search=search, mended=mended)
    fixture = series.draw_up(game, seed=1)
    assert_same_game(fixture.rules, fixture.pieces, series.players(fixture.pairing), fixture.seed, most_actions=14)


@pytest.mark.parametrize("mended", [(), ("first_child",)])
def test_the_authors_search_plays_the_same_close_fight(mended):
    """Its tree grows deep, and its rollouts hold attacks, deaths and every spell."""
    rules = get_rules("author", {"king": {"health": 6}})
    first = [("king", 17), ("dwarf_support", 22), ("orc_melee", 27), ("orc_ranged", 28)]
    second = [("elf_support", 36), ("orc_support", 37), ("elf_melee", 38), ("king", 47)]
    pieces = placed(rules, [(player, *unit) for player, army in enumerate((first, second)) for unit in army])
    players = [Player(name, 600, "author", "author", mended) for name in ("aggressive", "defensive")]
    assert_same_game(rules, pieces, players, 3, most_actions=20)


@pytest.mark.parametrize("name", RULE_SETS)
@pytest.mark.parametrize(
    "player",
    [
        *(Player("script", opponent_model=model) for model in OPPONENT_MODELS),
        Player("script", opponent_model="author", mended=tuple(FAULTS)),
        *(Player(name, 100) for name in ("strong", "greedy", "random", "balanced")),
        Player("balanced", 100, "author", "author"),
    ],
    ids=lambda player: "-".join([player.name, player.opponent_model, *player.mended]),
)
def test_a_player_that_takes_over_within_a_turn_finishes_it_legally(name, player):
    table = Table()
    for seed in range(12):
        rng, rules = np.random.default_rng(seed), get_rules(name, ODD_UNITS if seed % 2 else None)
        position, actions = state_of(rules, scattered(rules, rng)), 0
        for _ in range(rng.integers(5, 30)):
            legal = position.legal_actions()[:-1]
            if choices := [action for action in legal if action[0] != "move" or seed % 3 == 0] or legal:
                position = position.step(choices[rng.integers(len(choices))])
        while position.player == 0 and position.result is None:
            position = position.step(decision(table, position, player, seed, again=actions > 0))
            actions += 1


def test_marches_recalled_from_other_games_change_no_game():
    used, players = Table(), [Player("balanced", 1000, "author", "author")] * 2
    for seed in range(6):
        rules = get_rules("author", {"elf_melee": {"range": 1 + seed % 3, "movement": 2 + seed % 2}})
        army = [("king", 2), ("elf_melee", 16), ("elf_elite", 17), ("dwarf_ranged", 12)]
        pieces = placed(
            rules, [(side, name, 64 - square if side else square) for side in (0, 1) for name, square in army]
        )
        assert used.play(rules, pieces, players, seed) == Table().play(rules, pieces, players, seed)
    assert used._seated[AUTHOR_SEARCH].args[0]["memo"]["places"]["steps"].any()
