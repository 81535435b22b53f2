"""How a benchmark gives a figure: as a row of the table in docs/benchmarks.md."""

HEADER = ("| Work | Linkwork | Baseline | Ratio | Target |", "| --- | --- | --- | --- | --- |")
MISSED = "**missed**"


def report(work, ours, baseline, ratio, *, at_most=None, at_least=None):
    """`ours` and `baseline` are text, with their units. The ratio is ours over the baseline's."""
    target = ""
    if at_most is not None:
        target = f"at most {at_most:.3g}: {'met' if ratio <= at_most else MISSED}"
    elif at_least is not None:
        target = f"at least {at_least:.3g}: {'met' if ratio >= at_least else MISSED}"
    print(f"| {work} | {ours} | {baseline} | {ratio:.3g} | {target} |", flush=True)
