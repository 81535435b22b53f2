"""Slips that leave a file legal, and its physics wrong."""

import pytest

STEEL = '<attr unit_length="mm" auto_mass="true"/><pmat name="steel" density="7.8[g/cm^3]"/>'


def bar(body="", size="200 10 10", pmat='pmat="steel"'):
    return f"""{STEEL}
        <body name="rod" {body}><connector name="c" trn="100 0 0"/>
          <box name="bar" size="{size}"/><attach connector="c" shape="bar" {pmat}/>
        </body>"""


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (bar(pmat=""), 2, "weighs 0.02 g"),
        (bar(size="0.2 0.01 0.01"), 3, "only 0.2 mm"),
        (bar('mass="2"'), 2, "is ignored: its shapes weigh 156 g"),
        (bar('mass="0.25" auto_mass="false"'), 2, "2 m out"),
        (f'{STEEL}\n<body name="rod"/>', 2, "no shape with mass"),
    ],
    ids=["no density", "metres for millimetres", "mass and auto_mass", "no inertia", "no shape"],
)
def test_a_likely_slip_gets_one_warning_at_its_own_line(reading, text, line, words):
    (problem,) = reading(text).problems
    assert (problem.severity, problem.line) == ("warning", line)
    assert words in problem.message


@pytest.mark.parametrize("text", [bar(), bar('dynamical="false"', pmat=""), bar('mass="2" inertia="9" auto_mass="0"')])
def test_a_body_that_is_fully_described_gets_none(reading, text):
    assert reading(text).problems == ()
