"""How a benchmark gives a figure: as a row of the table in docs/benchmarks.md."""

HEADER = ("| Work | Linkwork | Baseline | Ratio | Target |", "| --- | --- | --- | --- | --- |")
MISSED = "**missed**"


def report(work, ours, baseline, ratio, *, at_most=None, at_least=None, aim=None):
    """`ours` and `baseline` are text, with their units. The ratio is ours over the baseline's.

    An `aim` is a ratio to work down to. Unlike a target, it does not decide the exit status.
    """
    target = ""
    if at_most is not None:
        target = f"at most {at_most:.3g}: {'met' if ratio <= at_most else MISSED}"
    elif at_least is not None:
        target = f"at least {at_least:.3g}: {'met' if ratio >= at_least else MISSED}"
    if aim is not None:
        target += f"{'; ' if target else ''}aim {aim:.3g}: {'reached' if ratio <= aim else 'not reached'}"
    print(f"| {work} | {ours} | {baseline} | {ratio:.3g} | {target} |", flush=True)
