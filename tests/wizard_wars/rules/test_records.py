"""Replaying recordings. The two files hold random play under each rule set, recorded independently of this engine."""

import copy
import gzip
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from combatlab import wizard_wars
from combatlab.lab import InputError
from combatlab.wizard_wars import pictures
from combatlab.wizard_wars.rules.units import get_rules

RECORDINGS = [
    json.loads(line)
    for file in sorted(Path(__file__).parent.glob("games-*.jsonl.gz"))
    for line in gzip.decompress(file.read_bytes()).splitlines()
]


def scene(units, *actions, rules="paper", factions=("orc", "elf")):
    """A recording with kings 0 and 1 on their own squares, and `units` as (player, type, x, y) from id 2 on."""
    types = get_rules(rules).units
    roster, start = [], []
    for number, (player, name, x, y) in enumerate([(0, "king", 2, 0), (1, "king", 2, 12), *units]):
        unit = types[name]
        roster.append([number, player, name])
        statistics = unit.health, unit.action_points, unit.movement, unit.damage, unit.range, unit.armour
        start.append([number, x, y, *statistics, 0, 0, 0, 0])
    steps = [{"action": action} for action in actions]
    return {"rules": rules, "factions": factions, "roster": roster, "start": start, "steps": steps}


def test_both_rule_sets_are_recorded():
    assert [record["rules"] for record in RECORDINGS] == ["author"] * 12 + ["paper"] * 12


@pytest.mark.parametrize("record", RECORDINGS, ids=lambda record: record["game"])
def test_replay_reproduces_every_step(record):
    bare = {key: record[key] for key in ("rules", "factions", "roster", "start")}
    bare["steps"] = [{"action": step["action"]} for step in record["steps"]]
    assert wizard_wars.replay(bare) == [{"n_legal": s["n_legal"], "units": s["units"]} for s in record["steps"]]


@pytest.mark.parametrize("record", RECORDINGS[1:4], ids=lambda record: record["game"])
def test_games_end_as_recorded(record):
    assert wizard_wars.new_game(record=record).result == {0: 1, 1: 0, None: 0.5}[record["winner"]]


END = ["end"]
SKIRMISH = [
    (0, "orc_ranged", 0, 5),
    (0, "orc_support", 1, 5),
    (1, "elf_support", 0, 6),
    (1, "elf_ranged", 4, 9),
    (0, "orc_support", 1, 6),
]


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        ([["move", 9, 0, 0]], "there is no unit 9"),
        ([["move", 4, 0, 7]], "unit 4 belongs to player 1"),
        ([["move", 2, -1, 5]], "off the board"),
        ([["move", 2, 1, 4]], "not one step"),
        ([["move", 2, 1, 5]], "occupied"),
        ([["move", 0, 2, 1], ["move", 0, 2, 2]], "no movement point"),
        ([["attack", 2, 3]], "is a friend"),
        ([["attack", 2, 5]], "out of range"),
        ([["attack", 3, 4], ["attack", 3, 4]], "already attacked"),
        ([["attack", 2, 4], ["attack", 3, 4]], "unit 4 is dead"),
        ([["attack", 3, 4], ["curse", 3, 4], ["move", 3, 2, 5]], "no action point"),
        ([["heal", 3, 2]], "does not have this ability"),
        ([["curse", 3, 4], ["curse", 6, 4]], "already has this effect"),
        ([["disarm", 2, 4], END, END, END, END, ["disarm", 2, 4]], "not ready until round 4"),
        ([END, ["heal", 4, 2]], "is an enemy"),
        ([END] * 101, "the game is over"),
        ([["fly", 2]], "unknown action"),
        ([["move", 2]], r'has the form \["move", id, x, y\]'),
        ([["move", 2, "0", 4]], "x must be a whole number"),
        (["end"], "an action is a list"),
    ],
)
def test_an_illegal_action_is_refused_with_its_step_and_reason(actions, reason):
    with pytest.raises(InputError, match=rf"^step {len(actions) - 1} .*{reason}"):
        wizard_wars.replay(scene(SKIRMISH, *actions))


def test_a_step_along_an_edge_is_legal_only_under_the_papers_rules():
    assert wizard_wars.replay(scene(SKIRMISH, ["move", 2, 0, 4]))[0]["units"][2][1:3] == [0, 4]
    with pytest.raises(InputError, match="along an edge"):
        wizard_wars.replay(scene(SKIRMISH, ["move", 2, 0, 4], rules="author"))


@pytest.mark.parametrize(("rules", "damage_and_range"), [("paper", [2, 2]), ("author", [1, 1])])
def test_disarm_wears_off_only_under_the_papers_rules(rules, damage_and_range):
    units = [(0, "orc_ranged", 2, 5), (1, "elf_support", 2, 6)]
    steps = wizard_wars.replay(scene(units, ["disarm", 2, 3], END, END, END, END, rules=rules))
    assert steps[-1]["units"][3][6:] == [*damage_and_range, 0, 0, 0, 0, 0]


def test_the_start_may_hold_wounds_and_effects_and_curses_can_take_both_kings():
    record = scene([], END, END)
    for king in record["start"]:
        king[3], king[12] = 1, 2
    assert wizard_wars.replay(record)[-1]["units"] == []
    assert wizard_wars.new_game(record=record).result == 0.5


def test_ids_may_be_any_numbers_in_any_order():
    record = scene([(1, "elf_ranged", 2, 1)], END, ["attack", 70, 0])
    record["roster"][2][0] = record["start"][2][0] = 70
    record["roster"].reverse()
    assert [(unit[0], unit[3]) for unit in wizard_wars.replay(record)[-1]["units"]] == [(0, 7), (1, 10), (70, 4)]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["rules"], "papr", "did you mean 'paper'"),
        (["format"], 2, "upgrade combatlab"),
        (["factions"], ["orc"], "two factions"),
        (["factions"], ["elf", "elf"], "player 0's faction is elf"),
        (["steps"], None, "must be a list"),
        (["steps"], [{}], "step 0 .* has no action"),
        (["roster", 2, 2], "orc_rangd", "did you mean 'orc_ranged'"),
        (["roster", 2, 2], "king", "needs one king"),
        (["roster", 2, 0], 0, "two units with id 0"),
        (["start", 2], [2, 0], "list of 13 values"),
        (["start", 2, 0], 44, "one row for each unit"),
        (["start", 2, 1], 1, "two units on one square"),
        (["start", 2, 2], 13, "unit 2's y must be"),
        (["start", 2, 7], 99, "unit 2's range must be"),
    ],
)
def test_a_damaged_recording_is_refused(path, value, message):
    record = part = copy.deepcopy(scene(SKIRMISH))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(InputError, match=message):
        wizard_wars.replay(record)


@pytest.mark.parametrize(("record", "message"), [("{}", "is a dict"), ({"rules": "paper"}, "lacks factions")])
def test_what_is_no_recording_is_refused(record, message):
    with pytest.raises(InputError, match=message):
        wizard_wars.replay(record)


def test_the_board_shows_the_units_after_a_step():
    record = scene(SKIRMISH, ["curse", 3, 4], ["attack", 2, 4])
    labels = [[text.get_text() for text in wizard_wars.draw_board(record, step).texts] for step in range(3)]
    plt.close("all")
    assert (labels[0][4], labels[1][4]) == ("3", "3 Cs")
    assert len(labels[2]) == len(labels[0]) - 1


def test_the_viewer_holds_every_position():
    record = RECORDINGS[6]
    view = wizard_wars.show_game(record)
    assert len(view.frames) == len(view.captions) == len(record["steps"]) + 1
    for frame, step in zip(view.frames[1:], record["steps"], strict=True):
        drawn = re.findall(r'<circle cx="(\d+)" cy="(\d+)"', "".join(frame))
        assert [(int(x), int(y) + 6) for x, y in drawn] == [pictures.centre(x, y) for _, x, y, *_ in step["units"]]
    assert view.result in view.html


@pytest.mark.parametrize(("actions", "result"), [(1, "the recording ends before"), (None, "(blue) wins")])
def test_the_viewer_says_who_won(actions, result):
    record = wizard_wars.record_game("script", "random", armies=({"orc_elite": 5}, {}))
    assert result in wizard_wars.show_game({**record, "steps": record["steps"][:actions]}).result
