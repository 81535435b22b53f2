import pytest

from sim_backend.formats import read


@pytest.fixture
def reading(write):
    """Read the inside of a robot `r`, or of a scene if `root` says so. Its first line is line 1."""

    def reading(inside, conf=None, root="namespace", **options):
        if conf is not None:
            write("r_conf.xml", f"<conf>{conf}</conf>")
        return read(
            write("r.xml" if root == "namespace" else "s.xml", f"<{root}>{inside}</{root.split()[0]}>"), **options
        )

    return reading


@pytest.fixture
def model(reading):
    """Like `reading`, for text that must have no problems."""

    def model(*arguments, **options):
        result = reading(*arguments, **options)
        assert result.problems == ()
        return result.model

    return model


@pytest.fixture
def error(reading):
    """Like `reading`, for text that must have exactly one problem, an error."""

    def error(*arguments, **options):
        result = reading(*arguments, **options)
        assert [problem.severity for problem in result.problems] == ["error"], result.problems
        assert result.model is None
        return result.problems[0]

    return error


@pytest.fixture
def pair():
    """Two bodies on one line: `a`, which is fixed, and `b`. Each has a connector `c`."""
    return '<body name="a" dynamical="false"><connector name="c"/></body><body name="b"><connector name="c"/></body>'
