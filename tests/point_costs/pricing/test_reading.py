import json

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from combatlab.lab import InputError
from combatlab.point_costs import read_matches
from combatlab.point_costs.pricing.reading import files, layout, read_prices

UNITS = ["Jäger", "Marine", "Tank"]
FIRST, SECOND = [[0, 3, 2], [1, 0, 0], [2, 1200, 0], [0, 0, 4]], [[1, 0, 0], [0, 2, 1], [0, 0, 5], [3, 1, 0]]
RESULT = [1, 0, 1, 0]
BODY = "0,3,2,1,0,0,1\n1,0,0,0,2,1,0\n2,1200,0,0,0,5,1\n0,0,4,3,1,0,0\n"
HEADER = "a_Jäger,a_Marine,a_Tank,b_Jäger,b_Marine,b_Tank,won\n"
CLEAN = HEADER + BODY
LISTS = """left,right,winner
"3x Marine, 2 Tank",Jäger,L
1 Jäger,Marines x2; tank,R
"2x Jäger, 1,200 Marine",Tank (5),L
4 Tanks,"Jäger: 3, Marine",R
"""


@pytest.fixture
def read(tmp_path):
    def read(content, **flags):
        path = tmp_path / "matches.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matches(path, **flags)

    return read


def assert_same(reading, units=UNITS):
    matches = reading.matches
    assert list(matches.units) == units
    assert (matches.first.tolist(), matches.second.tolist(), matches.result.tolist()) == (FIRST, SECOND, RESULT)


def headed(first, second, result="result"):
    return ",".join([*map(first.format, UNITS), *map(second.format, UNITS), result]) + "\n" + BODY


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "numbered rows": "#," + CLEAN.strip().replace("\n", "\r\n#1,"),
    "comments": "# saved by hand \r\n" * 40 + CLEAN,
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Club night, March\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "floats": CLEAN.replace(",3,", ",3.0,").replace("1200", "1.2e3"),
    "decimal commas": CLEAN.replace(",", ";").replace(";3;", ";3,0;"),
    "comma thousands": CLEAN.replace("1200", '"1,200"'),
    "dot thousands": CLEAN.replace(",", ";").replace("1200", "1.200"),
    "blanks for zero": CLEAN.replace(",0,", ",,"),
    "suffix": headed("{}_L", "{}_R"),
    "players": headed("Player 1 {}", "Player 2 {}"),
    "joined": headed("p1{}", "p2{}"),
    "numbered": headed("{}1", "{}2"),
    "brackets": headed("{} (attacker)", "{} (defender)"),
    "own marks": headed("north.{}", "south.{}"),
    "same headings": headed("{}", "{}"),
    "enemy headings": headed("{}", "enemy {}"),
    "blue first": headed("blue_{}", "red_{}"),
    "pandas headings": headed("{}", "{}.1"),
    "unnamed result": headed("a_{}", "b_{}", "Ergebnis"),
    "lists": LISTS,
    "one value with spaces": LISTS.replace(",L\n", ",L \n", 1),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    assert_same(read(SAVED[name]))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Bogenschütze Großschwert Späher"),
        ("cp1250", "Kapłan Łucznik Żołnierz"),
        ("cp1251", "Лучник Пехота Рыцарь"),
        ("gb18030", "步兵 骑兵 弓箭手"),
        ("cp932", "騎士 ドラゴン 忍者"),
        ("cp949", "마법사 창병 거인"),
    ],
)
def test_names_in_a_windows_encoding_keep_their_letters(read, encoding, names):
    header = ",".join(f"{side}_{name}" for side in "ab" for name in names.split())
    assert_same(read(f"{header},won\n{BODY}".encode(encoding)), names.split())


def test_a_lone_accent_fits_several_encodings_so_the_one_used_is_named(read):
    content = CLEAN.replace("Jäger", "Sorcière").encode("cp1252")
    assert any("not UTF-8" in each and "--encoding" in each for each in read(content).warnings)
    assert_same(read(content, encoding="cp1252"), ["Sorcière", "Marine", "Tank"])


def test_json_of_maps_of_arrays_and_in_one_array(read):
    def side(counts):
        return {unit: count for unit, count in zip(UNITS, counts, strict=True) if count}

    maps = [{"a": side(a), "b": side(b), "a_won": bool(won)} for a, b, won in zip(FIRST, SECOND, RESULT, strict=True)]
    arrays = [{**each, **{key: [{"unit": u, "n": n} for u, n in each[key].items()] for key in "ab"}} for each in maps]
    assert_same(read("\n".join(map(json.dumps, arrays))))
    for text in ("\n".join(map(json.dumps, maps)), json.dumps(maps), json.dumps(maps, indent=2)):
        for flags in ({}, {"first": "a", "second": "b"}):
            matches = read(text, **flags).matches
            assert pd.DataFrame(matches.second, columns=matches.units)[UNITS].to_numpy().tolist() == SECOND


def test_a_workbook_with_a_title_a_second_sheet_and_a_formula(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Games")
    for row in (["Season 1"], [], HEADER.strip().split(","), *np.column_stack([FIRST, SECOND, RESULT]).tolist()):
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert_same(read_matches(path))
    sheet["B5"] = "=1+1"
    book.save(path)
    with pytest.raises(InputError, match=r"row 5, column 'a_Marine': '=1\+1'"):
        read_matches(path, sheet="games")


def workbook(path, **sheets):
    book = Workbook()
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    book.save(path)
    return path


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!"])
def test_a_workbooks_error_is_no_zero_and_no_missing_price(tmp_path, error):
    with pytest.raises(InputError, match=f"row 4, column 'a_Marine': '{error}'"):
        read_matches(workbook(tmp_path / "games.xlsx", games=CLEAN.replace("1200", error)))
    with pytest.raises(InputError, match=f"row 3, column 'b': '{error}'"):
        read_matches(workbook(tmp_path / "lists.xlsx", games=f"a,b,won\nOrc;Elf,Imp;Orc,1\nImp;Elf,{error},0"))
    for row in f"Tank,{error}", f"{error},7":
        with pytest.raises(InputError, match=f"row 3.*'{error}'"):
            read_prices(workbook(tmp_path / "prices.xlsx", prices=f"unit,cost\nMarine,50\n{row}"))


def test_a_second_sheet_of_matches_is_a_question_but_one_of_prices_is_not(tmp_path):
    path = workbook(tmp_path / "book.xlsx", prices="unit,cost,hp\n" + "Marine,50,4\nTank,90,9\n" * 5, games=CLEAN)
    assert_same(read_matches(path))
    assert read_prices(path) == {"Marine": 50, "Tank": 90}
    with pytest.raises(InputError, match=r"(?s)--sheet new.*--sheet old"):
        read_matches(path := workbook(tmp_path / "book.xlsx", new=CLEAN, old=CLEAN + BODY))
    assert_same(read_matches(path, sheet="new"))


def test_a_data_frame():
    assert_same(read_matches(pd.DataFrame(np.column_stack([FIRST, SECOND, RESULT]), columns=HEADER.strip().split(","))))


def test_a_float_with_three_decimals_has_no_thousands_mark():
    assert read_prices(pd.DataFrame({"unit": ["Marine", "Tank"], "cost": [1.234, 2.125]}))["Marine"] == 1.234


def test_a_large_wide_file_reads_as_its_frame_does(read):
    counts = np.random.default_rng(0).integers(0, 4, (6000, 100))
    frame = pd.DataFrame(counts, columns=[f"{side}_Unit{at}x" for side in "ab" for at in range(50)])
    frame["a_won"] = counts[:, :50].sum(axis=1) > counts[:, 50:].sum(axis=1)
    assert np.array_equal(read("Season 1\n" + frame.to_csv(index=False)).matches.second, counts[:, 50:])


def test_signed_columns_without_the_bookkeeping(read):
    gaps = np.subtract(FIRST, SECOND)
    frame = pd.DataFrame(gaps, columns=UNITS).assign(match_id=range(4), arena=[7, 3, 3, 9], result=[1, -1, 1, -1])
    for flags in ({}, {"signed": True}):
        reading = read(frame.to_csv(), **flags)
        assert (reading.matches.first - reading.matches.second).tolist() == gaps.tolist()
        assert "Not units, and left out: '1', 'match_id', 'arena'." in reading.warnings


@pytest.mark.parametrize(
    ("header", "flags", "units"),
    [
        ("", {"first": "1-3", "second": "4-6", "result": 7}, ["1", "2", "3"]),
        ("1,2,3,4,5,6,Result\n", {"first": "1:3", "second": "4:6"}, ["1", "2", "3"]),
        ("0,1,2,3,4,5,6\n", {"first": "0..2", "second": "3..5", "result": "6"}, ["0", "1", "2"]),
        ("0,1,2,3,4,5,won\n", {"first": "1-3", "second": "4-6"}, ["0", "1", "2"]),
        ("c1,c2,c3,c4,c5,c6,won\n", {"first": "c1-c3", "second": "c4-c6"}, ["c1", "c2", "c3"]),
        (HEADER, {"first": "A:C", "second": "D:F"}, UNITS),
        (HEADER, {"first": "a_Jäger:a_Tank", "second": "4,5,6"}, UNITS),
        (HEADER, {"first": "A_", "second": "B_"}, UNITS),
        (HEADER, {"first": "a", "second": "b"}, UNITS),
        ("1L,2L,3L,1R,2R,3R,Result\n", {"first": "L", "second": "R"}, ["1", "2", "3"]),
        ("L1,L2,L3,R1,R2,R3,Result\n", {"first": "L", "second": "R"}, ["1", "2", "3"]),
        ("L1,L2,L3,R1,R2,R3,Result\n", {}, ["1", "2", "3"]),
    ],
)
def test_sides_by_prefix_suffix_and_range(read, header, flags, units):
    assert_same(read(header + BODY, **flags), units)


def test_scores_and_races_are_not_units_and_sides_may_have_their_own_units(read):
    reading = read("a_race,a_Orc,a_Wolf,a_score,b_race,b_Elf,b_score\nO,1,2,10,E,3,4\nO,2,0,3,E,1,3\nO,1,1,0,E,2,9\n")
    assert reading.matches.units == ("Orc", "Wolf", "Elf")
    assert reading.matches.result.tolist() == [1, 0.5, 0]


def with_results(values, name="result", first="a", second="b"):
    return f"{first}_M,{first}_T,{second}_M,{second}_T,{name}\n" + "".join(
        f"1,2,3,4,{each}\n" for each in values.split(",")
    )


@pytest.mark.parametrize(
    "values",
    ["1,0.5,0", "Win,draw,LOSS", "W,D,L", "L,D,R", "left,tie,right", "A,draw,B", "true,draw,FALSE", "yes,tie,no",
     "1,0,-1", "12.5,0,-3", "P1,draw,P2", "Player 1,tie,Player 2", "3-1,2-2,0-4", "1-0,1/2-1/2,0-1",
     "A wins,draw,B wins", "W,T,L"],
)  # fmt: skip
def test_ways_to_write_a_result(read, values):
    assert read(with_results(values)).matches.result.tolist() == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (with_results("0,1", "b_won"), {}),
        (with_results("1,2", "winner"), {}),
        (with_results("0,1", "winner", "p0", "p1"), {}),
        (with_results("1,0", "p0_won", "p0", "p1"), {}),
        (with_results("0,1", "p2_won", "p1", "p2"), {}),
        (with_results("1,0", "p1_won", "p1", "p2"), {}),
        (with_results("red,blue", "winner", "red", "blue"), {}),
        (with_results("A,D", "winner", "attacker", "defender"), {}),
        (with_results("0,1", "winner"), {"first_wins": 0}),
        (with_results("Sieg,Niederlage"), {"first_wins": "sieg"}),
    ],
)
def test_whose_result_it_is(read, table, flags):
    assert read(table, **flags).matches.result.tolist() == [1, 0]


def test_d_beside_one_other_letter_is_a_side_unless_that_letter_means_a_win(read):
    assert read(with_results("R,D"), first_wins="R").matches.result.tolist() == [1, 0]
    assert read(with_results("W,D"), first_wins="W").matches.result.tolist() == [1, 0.5]


def test_a_winner_by_name_and_a_unit_called_victory(read):
    table = "b_player,a_player,a_Victory,a_Sloop,b_Victory,b_Sloop,winner\n"
    table += "Bo,Al,1,0,0,3,al\nCy,Bo,0,1,1,0,Cy\nAl,Cy,1,1,1,1,tie\n"
    assert read(table).matches.result.tolist() == [1, 0, 0.5]
    assert read(CLEAN.replace("Tank", "Victory").replace("won", "wina")).matches.units[-1] == "Victory"


def test_codes_for_a_draw_are_asked_for_and_then_used(read):
    table = with_results(",".join(["1,0,2"] * 5))
    with pytest.raises(InputError, match="--draw"):
        read(table)
    assert read(table, first_wins="1", draw="0").matches.result.tolist() == [1, 0.5, 0] * 5
    assert read(table, draw="0").matches.result.tolist() == [1, 0.5, 0] * 5


@pytest.mark.parametrize("stray", ["-1", "2", "7", "maybe", ""])
def test_one_stray_result_does_not_change_what_the_others_mean(read, stray):
    table = with_results("1,0," * 10 + stray)
    with pytest.raises(InputError, match="row 22, column 'result'"):
        read(table)
    assert read(table, skip_bad_rows=True).matches.result.tolist() == [1, 0] * 10


@pytest.mark.parametrize("cell", ["many", "-1", "NaN", "inf", "1e99", "#REF!", "2 or 3"])
def test_a_bad_count_is_named_or_listed(read, cell):
    table = "Title\n\n" + CLEAN.replace("1200", cell)
    with pytest.raises(InputError, match=r"row 6, column 'a_Marine'.*--skip-bad-rows"):
        read(table)
    reading = read(table, skip_bad_rows=True)
    assert (len(reading.matches), [row for row, _ in reading.skipped]) == (3, [6])


def test_totals_remarks_and_repeated_headers_are_listed(read):
    reading = read(CLEAN + HEADER + "Total,1203,6,4,3,6,2\nPlayed at the club\n")
    assert_same(reading)
    assert reading.skipped == ((6, "the header again"), (7, "a total or a comment"), (8, "a remark"))


def test_large_files_read_alike_to_the_end_and_name_the_right_row(read):
    table = HEADER + BODY * 40 + '"0",3,2,1,0,0,"1\n"\n\n' + BODY * 10
    assert read(table).matches.first.tolist() == FIRST * 40 + FIRST[:1] + FIRST * 10
    assert read(table + "1.200,0,0,0,0,0,1\n").matches.first[-1, 0] == 1200
    with pytest.raises(InputError, match="row 204, column 'a_Tank': 'x'"):
        read(table + "0,0,x,0,0,0,1\n" + BODY * 10)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", {}, "no rows of data"),
        (HEADER, {}, "no rows of data"),
        (bytes(range(256)), {}, "save it as CSV"),
        (b"PK\x03\x04 and so on", {}, "damaged"),
        (CLEAN + "1,2,3\n", {}, "row 6 has 3 cells"),
        (CLEAN + "1,2,3,4,5,6,1,1\n", {}, "row 6 has 8 cells"),
        (CLEAN + '"1,2\n' + BODY, {}, "row 6: a quote"),
        ('{"a": 1}\n{"a": \n{"a": 2}', {}, "row 2 is not valid JSON"),
        ("1,2,3,4,5,6,Result\n" + BODY, {}, "--first 1:3 --second 4:6"),
        (CLEAN, {"first": "a_"}, "together"),
        (CLEAN, {"first": "a_", "second": "z_"}, "--second 'z_' matches no column"),
        (CLEAN, {"first": "1-4", "second": "4-6"}, "share a column"),
        (CLEAN, {"result": "wonn"}, "did you mean 'won'"),
        (CLEAN, {"encoding": "martian"}, "unknown encoding"),
        (CLEAN.replace("a_Tank", "a_Marine"), {}, "--ignore 3"),
        (with_results("R,D,R,D"), {}, "--first-wins"),
        (with_results("5,80,33,12"), {}, "--first-wins"),
        (LISTS.replace("1 Jäger", "-1 Jäger"), {}, "row 3, column 'left'"),
        ("a_M,a_T,b_M,b_T,result,winner\n1,2,3,4,1,B\n", {}, "--result"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cure(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, **flags)


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_ROWS"), (layout, "MAX_UNITS"), (files, "MAX_BYTES")])
def test_limits(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("2 Xenos + 3xMarine", [("Xenos", 2), ("Marine", 3)]),
        ("3x Marine 2x Tank", [("Marine", 3), ("Tank", 2)]),
        ("T-34, 88mm gun, 4x4 Jeep, 2x 4x4 Jeep", [("T-34", 1), ("88mm gun", 1), ("4x4 Jeep", 3)]),
        ("Marine x3,100 Tank", [("Marine", 3), ("Tank", 100)]),
        ("Archer x1,000; 12,500 Pike", [("Archer", 1000), ("Pike", 12500)]),
        ("2x =SUM(A1), <b>", [("=SUM(A1)", 2), ("<b>", 1)]),
        ("{'Marine': 3, 'Tank': 1}", [("Marine", 3), ("Tank", 1)]),
        ("none", []),
        ("3x", None),
        ("Marine, 4", None),
    ],
)
def test_lists_as_text(text, items):
    table, flags = (
        pd.DataFrame({"a": [text], "b": ["{'Imp': 1}" if "{" in text else "Imp, Elf"], "won": [1]}),
        {"first": "a", "second": "b"},
    )
    if items is None:
        with pytest.raises(InputError, match="row 1, column 'a'"):
            read_matches(table, **flags)
    else:
        matches = read_matches(table, **flags, numbers="counts").matches
        assert {unit: n for unit, n in zip(matches.units, matches.first[0], strict=True) if n} == dict(items)


@pytest.mark.parametrize(
    "text",
    [
        "Marine,50\nTank,1.5\n",
        "Faction;Name;HP;Points\nT;Marine;40;50\nT;Tank;150;1,5\n",
        '{"Marine": 50, "Tank": 1.5}',
        "unit,cost\nMarine,$50\nTank,$1.50\nGhost,\n",
        "unit;price\nMarine;50 pts\nTank;1,50 €\n",
    ],
)
def test_old_prices(tmp_path, text):
    (path := tmp_path / "prices").write_text(text, encoding="utf-8")
    assert read_prices(path) == {"Marine": 50, "Tank": 1.5}
