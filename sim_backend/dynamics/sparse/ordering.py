"""The order in which nodes are eliminated, and the blocks that the factor then needs.

The node with the fewest neighbours goes first (minimum degree). A tree or a chain then needs no block but those of its
own edges, so its cost is linear in its size. The result is kept for as long as the graph stays the same.
"""

from __future__ import annotations

from sim_backend.dynamics.records import NEEDS_BLOCKS
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables

_KEY = 1 << 31


@inlined
def note_edge(s: Tables, edges: int, one: int, two: int) -> int:
    """Add an edge to the graph after the first `edges`, and return their number."""
    control, key = s.control[0], one * _KEY + two
    if edges >= len(s.graph):
        control.status = NEEDS_BLOCKS
        return edges
    if s.graph[edges] != key:
        s.graph[edges], control.graph_nodes = key, -1
    return edges + 1


@kernel
def note_rows(s: Tables, edges: int) -> int:
    """Add the edges between the nodes of each directly solved row."""
    control = s.control[0]
    for index in range(control.first_direct, control.rows):
        row, earlier = s.rows[index], s.rows[max(index - 1, 0)]
        same = index > control.first_direct and row.count == earlier.count
        for slot in range(row.count):
            same = same and row.nodes[slot] == earlier.nodes[slot]
        for one in range(0 if same else row.count):
            for two in range(one):
                edges = note_edge(s, edges, row.nodes[one], row.nodes[two])
    return edges


@kernel
def lay_out(s: Tables, edges: int) -> None:
    """Order the nodes of the graph, and give each its blocks, sorted by the rank of the node that they lead to."""
    control, columns, nodes = s.control[0], s.columns, s.control[0].nodes
    for node in range(nodes):
        columns[node].size = 6 if node < control.body_nodes else 4
    if control.status or (control.graph_nodes == nodes and control.graph_edges == edges):
        return
    for node in range(nodes):
        column = columns[node]
        column.rank, column.degree, column.first_link, column.mark, s.buckets[node] = -1, 0, -1, -1, -1
    links = 0
    for edge in range(edges):
        one, two = s.graph[edge] // _KEY, s.graph[edge] % _KEY
        if not _linked(s, one, two):
            links = _link(s, _link(s, links, one, two), two, one)
    for node in range(nodes - 1, -1, -1):
        _enlist(s, node)
    control.blocks, least = nodes, 0
    for rank in range(nodes):
        while s.buckets[least] < 0:
            least += 1
        node = s.order[rank] = s.buckets[least]
        links = _eliminate(s, node, rank, links)
        if control.status:
            control.graph_nodes = -1
            return
        least = max(least - 1, 0)
    for node in range(nodes):
        _sort_blocks(s, columns[node])
    control.graph_nodes, control.graph_edges = nodes, edges


@kernel
def _linked(s: Tables, one: int, two: int) -> bool:
    if s.columns[one].degree > s.columns[two].degree:
        one, two = two, one
    link = s.columns[one].first_link
    while link >= 0 and s.links[link].node != two:
        link = s.links[link].next
    return bool(link >= 0)


@kernel
def _link(s: Tables, links: int, node: int, other: int) -> int:
    if links >= len(s.links):
        s.control[0].status = NEEDS_BLOCKS
        return links
    column, link = s.columns[node], s.links[links]
    link.node, link.next, column.first_link, column.degree = other, column.first_link, links, column.degree + 1
    return links + 1


@inlined
def _enlist(s: Tables, node: int) -> None:
    column = s.columns[node]
    column.earlier, column.later, s.buckets[column.degree] = -1, s.buckets[column.degree], node
    if column.later >= 0:
        s.columns[column.later].earlier = node


@inlined
def _delist(s: Tables, column: Row) -> None:
    if column.earlier >= 0:
        s.columns[column.earlier].later = column.later
    else:
        s.buckets[column.degree] = column.later
    if column.later >= 0:
        s.columns[column.later].earlier = column.earlier


@kernel
def _eliminate(s: Tables, node: int, rank: int, links: int) -> int:
    """Take a node out of the graph, and join all its neighbours to one another."""
    control, column = s.control[0], s.columns[node]
    if control.status or control.blocks + column.degree > len(s.block_nodes):
        control.status = NEEDS_BLOCKS
        return links
    _delist(s, column)
    column.rank, column.first_block, column.blocks, link = rank, control.blocks, column.degree, column.first_link
    while link >= 0:
        if s.columns[s.links[link].node].rank < 0:
            s.block_nodes[control.blocks] = s.links[link].node
            control.blocks += 1
        link = s.links[link].next
    for block in range(column.first_block, control.blocks):
        neighbour = s.block_nodes[block]
        other = s.columns[neighbour]
        _delist(s, other)
        other.degree -= 1
        if column.blocks > 1:
            _mark_neighbours(s, other, block)
            for another in range(column.first_block, control.blocks):
                if another != block and s.columns[s.block_nodes[another]].mark != block:
                    links = _link(s, links, neighbour, s.block_nodes[another])
        _enlist(s, neighbour)
    return links


@inlined
def _mark_neighbours(s: Tables, column: Row, mark: int) -> None:
    """Mark the neighbours that are still in the graph, and drop the links to the others."""
    link, previous = column.first_link, -1
    while link >= 0:
        other, following = s.columns[s.links[link].node], s.links[link].next
        if other.rank < 0:
            other.mark, previous = mark, link
        elif previous < 0:
            column.first_link = following
        else:
            s.links[previous].next = following
        link = following


@inlined
def _sort_blocks(s: Tables, column: Row) -> None:
    for block in range(column.first_block + 1, column.first_block + column.blocks):
        node, at = s.block_nodes[block], block
        while at > column.first_block and s.columns[s.block_nodes[at - 1]].rank > s.columns[node].rank:
            s.block_nodes[at] = s.block_nodes[at - 1]
            at -= 1
        s.block_nodes[at] = node
