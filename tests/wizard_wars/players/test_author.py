"""The author's player against recordings of the author's own engine.

They were made with the branch wizard_wars_fdg of github.com/longhousedev/Stratega, at commit b99a6a4. Each line of
`positions-author` leads by its `steps` to a position, and holds the `legal` actions there in the engine's order, the
script's whole `turn`, and the heuristics' `values`. `searches-author` holds games of its search at 4,000 calls.
"""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from combatlab import wizard_wars
from combatlab.wizard_wars.players import seat
from combatlab.wizard_wars.players.table import Player, Table
from combatlab.wizard_wars.rules.units import get_rules
from tests.wizard_wars.positions import decision, placed

AUTHOR = {"rules": "author", "search": "author", "opponent_model": "author"}
BANDS = [1, 5, 10, 15, 20, 999]


def recorded(name):
    return [json.loads(line) for line in gzip.decompress((Path(__file__).parent / name).read_bytes()).splitlines()]


@pytest.mark.parametrize("record", recorded("positions-author.jsonl.gz"), ids=lambda record: record["case"])
def test_the_heuristics_the_order_of_actions_and_the_script_are_the_engines(record):
    position, table = wizard_wars.new_game(record=record), Table()
    for player, values in enumerate(record["values"]):
        for name in seat.HEURISTICS:
            assert wizard_wars.evaluate(position, player, name) == pytest.approx(values[name], abs=1e-9)

    # After a single iteration the search has but one child, the first in the engine's order.
    assert decision(table, position, Player("balanced", 1, "author", "author")) == record["legal"][0]
    if len(position.legal_actions()) > 1:
        tree = table._seated[seat.AUTHOR_SEARCH].args[0][0]["tree"]
        order = tree["action"][1 : 1 + len(position.legal_actions())]
        assert [position.legal_actions()[number] for number in order] == record["legal"]

    for expected in record["turn"]:
        assert decision(table, position, Player("script", opponent_model="author")) == expected
        position = position.step(expected)


def by_legal_actions(rows):
    table = pd.DataFrame(rows, columns=["n_legal", "iterations", "child"])
    bands = table.assign(first=table["child"] == 0).groupby(pd.cut(table["n_legal"], BANDS))
    return bands["first"].mean().to_numpy(), bands["iterations"].quantile([0.25, 0.5, 0.75]).unstack().to_numpy()


def searches(mended):
    """The engine's decisions, and ours in three turns from the start of each of its turns."""
    theirs, ours, table = [], [], Table(logged_actions=200)
    for record in recorded("searches-author.jsonl.gz"):
        position, fresh = wizard_wars.new_game(record=record | {"steps": []}), True
        for step in record["steps"]:
            for _ in range(3 * fresh):
                players = [Player(name, 4000, "author", "author", mended) for name in record["players"]]
                players[1 - position.player] = Player("random")  # the search stops where another kind is to move
                seats, rng = np.array([p.record() for p in players], seat.SEAT), np.array([len(ours)], np.uint64)
                setting, states = position.records()
                count = table._act(seat.AUTHOR_SEARCH, states[[0, 0]], setting.setups, seats, table.log, 0, 200, rng)
                ours += table.log[:count, 3:].tolist()
            if "chosen" in step:
                theirs.append([step["n_legal"], step["iterations"], step["chosen"]])
            position = position.step(step["action"])
            fresh = step["action"] == ["end"]
    return by_legal_actions(theirs), by_legal_actions(ours)


def test_the_search_is_the_engines_in_distribution():
    (their_firsts, their_iterations), (our_firsts, our_iterations) = searches(mended=())
    assert our_firsts == pytest.approx(their_firsts, abs=0.07)  # under three of the recordings' standard errors
    assert our_iterations == pytest.approx(their_iterations, rel=0.25)


def test_the_mended_search_does_not_favour_its_first_child():
    _, (firsts, iterations) = searches(mended=("first_child",))
    assert (firsts[2:] < 0.2).all()
    assert iterations[-1, 1] > 30


@pytest.mark.parametrize("options", [AUTHOR, {"rules": "author"}])
def test_ids_run_over_the_board_row_by_row(options):
    record = wizard_wars.record_game("script", "balanced", game=1, **options)
    squares = [5 * y + x for _, x, y, *_ in record["start"]]
    assert squares == sorted(squares)
    assert [number for number, _, _ in record["roster"]] == list(range(len(squares)))
    assert record["roster"][0][2] == record["roster"][-1][2] == "king"


@pytest.mark.parametrize(("rules", "result"), [("author", 0.5), ("paper", 1)])
def test_the_authors_round_limit_comes_before_a_last_curse(rules, result):
    last, fixed = get_rules(rules).last_round, {"movement": 0, "damage": 0}
    # Cursed anew whenever the last curse has ended, this king loses 3 health in every four rounds.
    health = 3 * (last // 4) + last % 4
    changed = get_rules(rules, {"king": fixed | {"health": health}, "orc_support": fixed})
    pieces = placed(changed, [(0, "king", 2), (0, "orc_support", 57), (1, "king", 62)])
    outcome = Table().play(changed, pieces, [Player("strong", 1), Player("random")], seed=0)
    assert (outcome.result, outcome.rounds) == (result, last)
