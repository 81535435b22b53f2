"""Complete binary trees of axis-aligned boxes, in which to find what is near."""

from __future__ import annotations

from sim_backend.model.pose import Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table
from sim_backend.native.vectors import axes_of, highest, lowest, magnitudes, plus, scale


@inlined
def meets(box: Row, low: Vec3, high: Vec3) -> bool:
    a, b = box.low, box.high
    return bool(
        (a[0] <= high[0])
        & (b[0] >= low[0])
        & (a[1] <= high[1])
        & (b[1] >= low[1])
        & (a[2] <= high[2])
        & (b[2] >= low[2])
    )


@inlined
def turned_extent(rot: Quat, extent: Vec3, margin: float) -> Vec3:
    """Return the half edges of the axis-aligned box round a turned box, with a margin."""
    x, y, z = axes_of(rot)
    total = plus(plus(scale(magnitudes(x), extent[0]), magnitudes(y), extent[1]), magnitudes(z), extent[2])
    return total[0] + margin, total[1] + margin, total[2] + margin


@kernel
def refit(boxes: Table, root: int, leaves: int) -> None:
    """Fit each inner box of the tree that starts at row `root` round its two children."""
    for node in range(leaves - 1, 0, -1):
        box, left, right = boxes[root + node], boxes[root + 2 * node], boxes[root + 2 * node + 1]
        box.low, box.high = lowest(left.low, right.low), highest(left.high, right.high)


@kernel
def overlapping(boxes: Table, root: int, leaves: int, low: Vec3, high: Vec3, found: Table) -> int:
    """List in `found` the leaves whose boxes meet a box, and return how many there are. `leaves` is a power of two."""
    return _overlapping_below(boxes, root, leaves, 1, low, high, found, 0)


@kernel
def overlapping_leaf(boxes: Table, leaves: int, leaf: int, found: Table) -> int:
    """As `overlapping`, for the box of one of the leaves. The way up from that is shorter than the way down."""
    node, count = leaves + leaf, 0
    low, high = boxes[node].low, boxes[node].high
    while node > 1:
        if meets(boxes[node ^ 1], low, high):
            count = _overlapping_below(boxes, 0, leaves, node ^ 1, low, high, found, count)
        node >>= 1
    return count


@inlined
def _overlapping_below(
    boxes: Table, root: int, leaves: int, top: int, low: Vec3, high: Vec3, found: Table, count: int
) -> int:
    node = top
    while True:
        if meets(boxes[root + node], low, high):
            if node < leaves:
                node *= 2
                continue
            found[count] = node - leaves
            count += 1
        while node & 1 and node != top:
            node >>= 1
        if node == top:
            return count
        node += 1
