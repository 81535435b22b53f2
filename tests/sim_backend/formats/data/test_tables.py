import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim_backend.formats.data.tables import read_table, unit_factor, write_table
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Column, Table


@pytest.mark.parametrize(
    "text",
    [
        "time,Joint1 [deg]\n0,-1.5\n0.5,1250\n",
        "\ufefftime;Joint1 [deg]\r\n0;-1,5\r\n0,5;1250\r\n",
        "time\tJoint1 [deg]\r0\t-1,5\r0,5\t1.250,00\r",
        'Pick, place;;\n;;\n;Time (s);Joint1 (deg)\n\n;0;−1,5\n;;\n;0,5;"1 250"\n;;\n',
        'time,Joint1 [deg]\n"0","-1,5"\n"0,5","1250"\n',
        'time, Joint1 [deg] ,\n0, -1.5,\n0.5, "1,250",\n',
        "sep=;\nt [ms];Joint1 [deg]\n0;-1.5\n500;1.25e3",
        "Time, as planned\ntime,Joint1\ns,deg\n0,-1.5\n# the turn\n0.5,1250\n",
        "Joint1 [deg],time\n-1.5,0\n1250,0.5\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, text):
    table = read_table(write("moves.csv", text))
    assert table.columns == (Column("Joint1", "deg"),)
    assert (table.times.tolist(), table.values.tolist()) == ([0, 0.5], [[-1.5], [1250]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "moves.csv:1: There is no header"),
        ("time,a\n", "moves.csv:1: There are no rows"),
        ("time,a\n0,1\n\n1,x\n", 'moves.csv:4: "x", under "a", is not a number'),
        ("time,a\n0,1_0\n", "moves.csv:2: .* not a number"),
        ("time,a\n0,1\n0,5,2,5\n", "moves.csv:3: This row has 4 cells.*semicolons"),
        ("time,a,b\n0,1\n", "moves.csv:2: This row has 2 cells"),
        ("time;a\n0;1.250\n", 'moves.csv:2: "1.250" could have decimals or thousands'),
        ("time;a\n0,5;1\n1;2.5\n", 'moves.csv:3: .* Other cells have ","'),
        ("time,a\n1,0\n0,0\n", "moves.csv:3: The time goes back"),
        ("time,a\n,0\n", "moves.csv:2: This row has no time"),
        ("time [kg],a\n0,0\n", 'moves.csv:1: The time column: "kg" is not a unit'),
        ("time,a,\n0,0,3\n", "moves.csv:1: Column 3 has values but no name"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(write, text, message):
    with pytest.raises(LinkworkError, match=message):
        read_table(write("moves.csv", text))


def test_units_convert_to_si_and_one_of_another_kind_is_refused():
    assert unit_factor("°/s", "rad/s") == unit_factor("Degrees", "rad") == pytest.approx(np.pi / 180)
    assert unit_factor("rpm", "rad/s") == pytest.approx(2 * np.pi / 60)
    assert unit_factor("N/mm", "N/m") == pytest.approx(1000)
    for unit, needed in (("mm", "rad"), ("deg", "m"), ("deg", ""), ("deg", "rad/s"), ("%", "rad")):
        with pytest.raises(LinkworkError, match="not a unit for"):
            unit_factor(unit, needed)


@given(
    name=st.from_regex(r'[=+@a-z-][a-z,;"é/]{0,8}\.pos(\[1\])?', fullmatch=True),
    values=st.lists(st.floats(-1e9, 1e9) | st.just(np.nan), min_size=1, max_size=5),
)
def test_what_is_written_reads_back_and_no_name_is_a_formula(tmp_path_factory, name, values):
    file = tmp_path_factory.mktemp("table") / "out.csv"
    write_table(file, Table((Column(name, "N·m"),), np.arange(len(values)) / 240, np.array(values)[:, None]))
    assert file.read_text(encoding="utf-8-sig").removeprefix("time [s],").lstrip('"')[0] not in "=+-@"
    table = read_table(file)
    assert table.columns == (Column(name, "N·m"),)
    assert table.values[:, 0] == pytest.approx(values, rel=1e-11, nan_ok=True)
