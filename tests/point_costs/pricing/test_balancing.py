import json
import os
import random

import numpy as np
import pandas as pd
import pytest

from combatlab.lab import InputError
from combatlab.point_costs import (
    BlackBox,
    Matches,
    balance,
    balance_loss,
    budget_lists,
    play_games,
    price_units,
    whole_prices,
    win_rates,
)
from combatlab.point_costs.estimators import solve_zero_sum
from combatlab.point_costs.pricing import referee, search
from combatlab.point_costs.pricing.metagame import double_oracle

BOX = BlackBox()
WORTH = {"pike": 2.0, "bow": 3.0, "horse": 6.0, "<b>ogre</b>": 9.0, "=wolf": 2.5}
FACTIONS = {"Men": ["pike", "bow", "horse"], "Beasts": ["<b>ogre</b>", "=wolf", "bow"]}


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    monkeypatch.setattr(search, "_SAMPLE", 500)


def skirmish(first, second, seed):
    ours, theirs = (sum(worth * side[unit] for unit, worth in WORTH.items()) for side in (first, second))
    return random.Random(seed).random() < ours**6 / (ours**6 + theirs**6)


def true_loss(costs):
    return balance_loss(win_rates(play_games(BOX, 40_000, costs, budget=60, seed=9))["win_rate"])


@pytest.mark.parametrize("seed", range(30))
def test_the_double_oracle_finds_the_value_that_linear_programming_does(seed):
    generator = np.random.default_rng(seed)
    scores = generator.random(generator.integers(1, 30, 2))
    scores = np.round(2 * scores) / 2 if seed % 2 else scores  # many ties
    ours, theirs = double_oracle(scores)
    value = (solve_zero_sum(scores)[0] @ scores).min()
    assert (ours @ scores).min() == pytest.approx(value, abs=1e-6) == (scores @ theirs).max()


def test_the_black_box_gets_whole_prices_that_balance_it():
    found = balance(BOX, BOX.factions, games=10_000)
    assert all(type(cost) is int and cost > 0 for cost in found.costs.values())
    assert np.corrcoef(list(found.costs.values()), BOX.strengths)[0, 1] > 0.97
    assert found.balance_loss.low <= true_loss(found) <= min(found.balance_loss.high, 3)
    assert 9900 < found.games <= 10_000


def test_the_search_alone_mends_prices_that_favour_one_faction():
    def play(prices, round_):
        return play_games(BOX, 1000, prices, budget=60, stream=str(round_))

    unfair = BOX.strengths * np.repeat([1.8, 2.1], 4)
    assert true_loss(unfair.round()) > 20
    assert true_loss(whole_prices(play_games(BOX, 1000), BOX.factions, play, costs=unfair)) < 3


def test_leeway_shrinks_a_circle_that_small_changes_leave():
    """Units are equal, but a's hunters prey on b. Making all of a dearer would only hand c the lead."""
    factions = {name: [f"{name} guard", f"{name} hunter"] for name in "abc"}
    units, rng = [unit for own in factions.values() for unit in own], np.random.default_rng(0)
    us = np.arange(6000) % 3
    them = (us + 1) % 3

    def lists(side, prices):
        counts = np.zeros((len(side), 3, 2), int)
        for faction, own in enumerate(np.reshape(prices, (3, 2))):
            counts[side == faction, faction] = budget_lists(rng.integers(2**62, size=len(side) // 3), own, 60, cap=20)
        return counts

    def play(prices, round_=0):
        ours, theirs = lists(us, prices), lists(them, prices)
        size = ours.sum(axis=(1, 2))
        lead = np.log(size / theirs.sum(axis=(1, 2))) + 3 * ours[:, 0, 1] / size
        sides = (np.array(list(factions))[side] for side in (us, them))
        return Matches(
            units, ours.reshape(-1, 6), theirs.reshape(-1, 6), 1.0 * (rng.logistic(size=len(us)) < lead), *sides
        )

    def loss(leeway):
        found = whole_prices(play([4, 20] * 3), factions, play, costs=dict.fromkeys(units, 10), leeway=leeway)
        return balance_loss(win_rates(play(found))["win_rate"])

    assert loss(4) < loss(1) - 2  # each is known to about 1.4


@pytest.mark.parametrize("games", [100, 333, 1500])
def test_it_keeps_to_the_limit_the_budget_the_cap_and_the_room(games):
    seen = []

    def play(first, second, seed):
        seen.append((first, second))
        return skirmish(first, second, seed)

    found = balance(play, FACTIONS, 40, games=games, cap=3, room={"Men": 4})
    assert len(seen) == found.games <= games
    assert max(count for pair in seen for side in pair for count in side.values()) == 3
    assert max(side.total() for pair in seen for side in pair if "pike" in side) == 4
    judged = seen[-found.win_rates["games"].sum() :] if found.equilibrium is None else seen[-50:]
    assert all(sum(found.costs[unit] * n for unit, n in side.items()) <= 40 for pair in judged for side in pair)


def test_the_same_seed_gives_the_same_answer_and_a_page_that_keeps_names_as_text(tmp_path):
    found, again = (balance(skirmish, FACTIONS, games=1500, seed=3) for _ in range(2))
    assert repr(found) == repr(again)
    page, data, prices = found.save(tmp_path)
    assert "&lt;b&gt;ogre" in page.read_text()
    assert "<b>ogre" not in page.read_text()
    assert json.loads(data.read_text())["costs"] == found.costs
    assert pd.read_csv(prices)["cost"].tolist() == list(found.costs.values())


def test_a_new_unit_is_priced_while_the_others_keep_their_prices():
    old = {"pike": 4, "bow": 6, "<b>ogre</b>": 18, "=wolf": 5, "retired": 1}
    found = balance(skirmish, FACTIONS, games=3000, prices=old, new="horse")
    assert found.costs == {
        **{unit: old[unit] for unit in found.costs if unit in old},
        "horse": pytest.approx(12, abs=1),
    }


@pytest.mark.parametrize("luck", ["seed", "its own"])
def test_a_clone_gets_its_twins_price_and_a_stronger_unit_does_not(luck):
    worth, dice = WORTH | {"clone": 6.0, "knight": 7.5}, random.Random(0)

    def play(first, second, seed):
        ours, theirs = (sum(worth[unit] * count for unit, count in side.items()) for side in (first, second))
        return (random.Random(seed) if luck == "seed" else dice).random() < ours**6 / (ours**6 + theirs**6)

    old = {"pike": 4, "bow": 6, "horse": 10, "<b>ogre</b>": 20, "=wolf": 6}  # Men are too cheap, and horses most
    factions = FACTIONS | {"Men": [*FACTIONS["Men"], "clone", "knight"]}
    found = balance(play, factions, games=12_000, prices=old, new=["clone", "knight"])
    assert (found.twins, found.costs["clone"]) == ({"clone": "horse"}, 10)
    assert 12 <= found.costs["knight"] <= 15


def test_a_price_list_in_a_file_is_judged_and_not_changed(tmp_path):
    (file := tmp_path / "old.csv").write_text("Unit;Cost\nPike;4\nbow;6\nhorse;7,5\n<b>ogre</b>;18\n=wolf;5\n")
    found = balance(skirmish, FACTIONS, games=3000, prices=file, judge=True)
    assert found.costs == {"pike": 4, "bow": 6, "horse": 7.5, "<b>ogre</b>": 18, "=wolf": 5}
    assert found.win_rates["low"].iloc[0] > 60
    assert "Too cheap for its worth: horse." in found.warnings
    assert "the player: skirmish" in found.page()


@pytest.mark.parametrize(
    "play",
    [
        lambda first, second, rng_seed=None: skirmish(first, second, rng_seed),
        lambda first, second, rounds=3, *, random_state=None: rounds == 3 and skirmish(first, second, random_state),
        lambda first, second, luck, /: skirmish(first, second, luck),
        lambda first, second, **options: skirmish(first, second, options["seed"]),
        lambda first, second, rounds=3: rounds == 3 and skirmish(first, second, random.random()),
        lambda first, second: skirmish(first, second, np.random.random()),  # noqa: NPY002
    ],
)
def test_a_run_can_be_repeated_however_play_takes_its_luck(play):
    before = random.getstate()
    assert len({balance(play, FACTIONS, games=100).to_json() for _ in range(2)}) == 1
    assert random.getstate() == before


def test_an_error_loses_no_games_and_a_changed_game_gets_none_of_them(tmp_path):
    calls = []

    def run(game, fails_after=None):
        def play(first, second, seed):
            if len(calls) == fails_after:
                raise KeyboardInterrupt
            calls.append(seed)
            return game(first, second, seed)

        calls.clear()
        return balance(play, FACTIONS, games=500, out=tmp_path).to_json()

    with pytest.raises(KeyboardInterrupt):
        run(skirmish, fails_after=400)
    (file,) = (tmp_path / "games").iterdir()
    file.write_text(file.read_text()[:-5])  # as a crash would leave it
    assert run(skirmish) == balance(lambda *sides, seed: skirmish(*sides, seed), FACTIONS, games=500).to_json().replace(
        "<lambda>", "play"
    )
    assert len(calls) <= 230
    run(skirmish)
    assert len(calls) <= 100
    run(lambda first, second, seed: skirmish(first, second, seed + 1))
    assert len(calls) > 490


def test_a_game_with_luck_of_its_own_resumes_too(tmp_path):
    def play(first, second):
        return skirmish(first, second, None)

    assert len({balance(play, FACTIONS, games=300, out=tmp_path).to_json() for _ in range(2)}) == 1


def test_workers_share_the_games_and_change_nothing(tmp_path, monkeypatch):
    def play(first, second, seed):
        (tmp_path / str(os.getpid())).touch()
        return skirmish(first, second, seed)

    monkeypatch.setattr(referee, "_ALONE", 0)
    assert len({balance(play, FACTIONS, games=300, workers=workers).to_json() for workers in (1, 2)}) == 1
    assert len(list(tmp_path.iterdir())) > 1


@pytest.mark.parametrize(
    ("mishap", "error", "words"),
    [(lambda: 1 / 0, ZeroDivisionError, "raised in play"), (lambda: os._exit(3), InputError, "try one worker")],
)
def test_an_error_in_a_worker_or_its_end_is_reported(mishap, error, words, monkeypatch):
    def play(first, second, seed):
        return skirmish(first, second, seed) if os.getpid() == parent else mishap()

    parent = os.getpid()
    monkeypatch.setattr(referee, "_ALONE", 0)
    with pytest.raises(error, match=words):
        balance(play, FACTIONS, games=300, workers=2)


def test_the_page_shows_which_prices_move_under_a_second_player():
    class Market:
        players = ("novice", "rider")

        def many(self, first, second, factions, seed, player="novice"):
            worth = WORTH | {"horse": 9.0 if player == "rider" else 6.0}
            ours, theirs = (
                np.array([sum(worth[u] * n for u, n in army.items()) for army in side]) for side in (first, second)
            )
            return np.random.default_rng(seed).random(len(ours)) < ours**6 / (ours**6 + theirs**6)

    found = balance(Market(), FACTIONS, games=6000)
    assert found.games <= 6000
    assert "horse" in found.moved
    assert "clearly moves when rider plays" in found.page()


def test_it_finds_rock_paper_scissors():
    prey = {"rock": "scissors", "paper": "rock", "scissors": "paper"}

    def play(first, second):
        (ours,), (theirs,) = +first, +second
        return 0.5 if ours == theirs else ours != "twig" and (theirs == "twig" or prey[ours] == theirs)

    found = balance(play, {"Hands": [*prey, "twig"]}, games=2000, room=1)
    game = found.equilibrium
    assert game.units["share"].tolist() == pytest.approx([33, 33, 33, 0], abs=4)
    assert (game.dominant, game.unfielded, found.balance_loss) == (None, ["twig"], None)
    names = game.lists["units"].str.removeprefix("1x ")
    wins = {(names[row.list], names[row.against]) for row in game.counters.itertuples() if row.low > 50}
    assert wins == {*prey.items(), *((hand, "twig") for hand in prey)}
    assert "In no list that scores 45% against the best lists: twig." in found.warnings


def test_factions_that_beat_each_other_in_a_circle_are_named():
    def play(first, second, seed):
        (ours,), (theirs,) = first, second
        return random.Random(seed).random() < {"ab": 0.8, "bc": 0.8, "ca": 0.8}.get(ours + theirs, 0.2)

    found = balance(play, {"A": ["a"], "B": ["b"], "C": ["c"]}, games=600)
    assert any(warning.startswith("A beats B, which beats C, which beats A.") for warning in found.warnings)


def test_a_dominant_list_is_named_and_tuning_against_the_equilibrium_removes_it():
    box = BlackBox(outcome="synergy")
    game = balance(box, box.factions, games=8000).equilibrium
    assert game.lists["faction"].iloc[0] == "Red"
    assert game.factions["low"].iloc[0] > 60
    tuned = balance(box, box.factions, games=16_000, against="equilibrium").equilibrium
    assert tuned.factions["win_rate"].iloc[0] == pytest.approx(50, abs=8)
    assert tuned.units["win_rate"].min() > game.units["win_rate"].min() + 10


def test_sides_of_a_board_never_meet_themselves():
    class Board:
        mirrors = False

        def many(self, first, second, factions, seed):
            assert all(one != other for one, other in factions)
            return BOX.many(first, second, factions, seed)

    assert len(balance(Board(), BOX.factions, games=1500).equilibrium.factions) == 1


@pytest.mark.parametrize("progress", [True, False])
def test_progress_is_shown_unless_it_is_turned_off(progress, monkeypatch, capsys):
    monkeypatch.setattr("combatlab.lab.progress.LOG_SECONDS", 1e-9)
    balance(skirmish, FACTIONS, games=100, progress=progress)
    assert ("% of 100 games" in capsys.readouterr().err) == progress


def test_a_price_list_serves_as_costs():
    prices = price_units(play_games(BOX, 200), budget=60)
    assert (play_games(BOX, 9, prices, budget=60).first == play_games(BOX, 9, prices.costs, budget=60).first).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"play": None}, "function of two lists"),
        ({"play": lambda one: 1}, "function of two lists"),
        ({"play": lambda one, other: 70}, "not 70"),
        ({"play": lambda one, other: None}, "1, 0.5 or 0"),
        ({"play": lambda one, other: "first"}, "1, 0.5 or 0"),
        ({"play": lambda one, other: 0.5}, "drawn"),
        ({"factions": ["pike"]}, "each faction's units"),
        ({"factions": {"Men": "pike"}}, "each faction's units"),
        ({"factions": {"Men": ["pike", "pike"]}}, "twice"),
        ({"factions": {"Men": [1, 2]}}, "name in text"),
        ({"factions": {"Men": list(map(str, range(101)))}}, "at most"),
        ({"budget": 0.5}, "budget must be a number from 1"),
        ({"games": 10}, "games must be"),
        ({"against": "equilibrum"}, "did you mean"),
        ({"against": "equilibrium"}, "at the very least"),
        ({"room": {"Man": 3}}, "did you mean 'Men'"),
        ({"judge": True}, "judge needs the"),
        ({"judge": True, "prices": {"pike": 3}}, "'bow' has no price"),
        ({"new": "horse"}, "other units' prices"),
        ({"new": "horse", "prices": {"pike": 3}}, "'bow' has no price"),
        ({"prices": [1, 2]}, "by its unit's name"),
        ({"prices": {"pike": 0}}, "above 0"),
    ],
)
def test_bad_input_is_refused_in_words(change, words):
    with pytest.raises(InputError, match=words):
        balance(**{"play": skirmish, "factions": FACTIONS, "games": 100, **change})


def test_a_unit_just_outside_its_own_interval_is_not_blamed_when_there_are_many():
    found = balance(
        skirmish, FACTIONS, games=1000, prices={unit: 5 for units in FACTIONS.values() for unit in units}, judge=True
    )
    found.prices.table[["estimate", "low", "high"]] = 10.0, 7.0, 14.0
    for cost, blamed in (6.8, False), (5.0, True):
        found.prices.table["cost"] = cost
        assert ("Too cheap" in str(found)) == blamed
