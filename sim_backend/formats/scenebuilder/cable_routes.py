"""Laying each cable through its nodes, once every body is where it starts."""

from __future__ import annotations

import itertools
import math

import numpy as np
from msgspec.structs import replace

from sim_backend.formats.scenebuilder.cable_curves import Z, aimed, divided, slack_span, transported
from sim_backend.formats.scenebuilder.cable_detours import SpanShape, detour
from sim_backend.formats.scenebuilder.cable_obstacles import GROUND, Obstacles, SpanObstacles
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.model.cables import Anchor, Cable, Fixing, Route, anchor_as_it_lies
from sim_backend.model.names import find_signal
from sim_backend.model.polylines import along, chords
from sim_backend.model.pose import (
    ZERO,
    FloatArray,
    Pose,
    Quat,
    Vec3,
    axis_angle,
    conjugate,
    multiply,
    rotate,
    scale,
    vec3,
)
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError, Origin, Problem

MOST_SEGMENTS = 20_000
"""All the cables of one load may have this many segments in total."""
MOST_DETOURS = 50
"""One load lays this many spans round bodies, since each takes a search."""
_PASS_THROUGH = 'To let the cable pass through a body, link both in a <contact_group enable="false">.'
_ROUNDING = 1e-4
"""A stated length may fall short of the distance between its nodes by this fraction."""
_TOUCHING = 1e-7


def with_routes(context: LoadContext, model: Model) -> Model:
    """Return the model with a route for every cable, and report those that are impossible."""
    if not model.cables:
        return model
    cables, room, obstacles = [], MOST_SEGMENTS, Obstacles(model)
    for cable in model.cables:
        try:
            cables.append(routed(model, cable, room, obstacles))
            room -= cables[-1].segments
        except LinkworkError as error:
            context.report_error(error, cable.origin.span)
    model = replace(model, cables=tuple(cables))
    table = signals_of(model)
    for port in (port for it in model.controllers for port in it.inputs if not context.errors):
        try:  # Only now is it known how many components a cable's signals have.
            find_signal(port.signal, table)
        except LinkworkError as error:
            context.report_error(error, port.origin.span)
    return model


def routed(model: Model, cable: Cable, room: int = MOST_SEGMENTS, obstacles: Obstacles | None = None) -> Cable:
    """Return the cable laid out in at most `room` segments, or raise `LinkworkError` with the line at fault."""
    poses = [_connector_pose(model, node.connector) if node.connector else node.pose for node in cable.nodes]
    distances = chords(np.array([pose.trn for pose in poses]))
    for node, distance in zip(cable.nodes[1:], distances, strict=True):
        if node.length and cable.routing == "direct":
            raise _refusal(cable, node.origin, 'direct routing lays no slack, so a node takes no "length".', "length")
        if node.length and node.length < distance * (1 - _ROUNDING):
            message = (
                f"{node.length:.6g} m of cable cannot reach this node, which is {distance:.6g} m from the one before."
            )
            raise _refusal(cable, node.origin, message, "length")
        if (node.length or distance) < _TOUCHING:
            raise _refusal(cable, node.origin, 'this node lies on the one before. Move it, or give it a "length".')
    span_lengths = [node.length or float(distance) for node, distance in zip(cable.nodes[1:], distances, strict=True)]
    counts = [
        max(
            round(span_length / cable.segment_length),
            3 if span_length > distance * (1 + _ROUNDING) else 2 if len(span_lengths) == 1 else 1,
        )
        for span_length, distance in zip(span_lengths, distances, strict=True)
    ]
    _count_segments(cable, span_lengths, counts, room)
    if cable.routing == "direct":
        route = _direct(cable, poses)
    else:
        lines = _span_lines(model, cable, poses, span_lengths, counts, obstacles or Obstacles(model))
        span_lengths = [node.length or float(chords(it).sum()) for node, it in zip(cable.nodes[1:], lines, strict=True)]
        counts, points = [len(it) - 1 for it in lines], np.concatenate([lines[0][:1], *(it[1:] for it in lines)])
        count = _count_segments(cable, span_lengths, counts, room)
        route = _through(model, cable, poses, points, span_lengths, counts, count)
    cable = replace(cable, route=route)
    _check_places(cable)
    return replace(cable, route=replace(route, anchors=_anchors(model, cable, poses)))


def _count_segments(cable: Cable, span_lengths: list[float], counts: list[int], room: int) -> int:
    whole = max(2, round(sum(span_lengths) / cable.segment_length))
    count = {"nodes": sum(counts), "path": whole, "direct": len(cable.nodes)}[cable.routing]
    if count > room:
        message = f"its {count:,} segments pass the limit of {MOST_SEGMENTS:,} for all cables. Make them longer."
        raise _refusal(cable, cable.origin, message, "segment_length")
    return count


def _span_lines(
    model: Model, cable: Cable, poses: list[Pose], span_lengths: list[float], counts: list[int], obstacles: Obstacles
) -> list[FloatArray]:
    """Return the points of each span, from its first node to its second."""
    down = scale(model.gravity, 1 / math.hypot(*model.gravity)) if any(model.gravity) else scale(model.up_vector, -1.0)
    locks = [_direction_at(cable, poses, index) for index in range(len(poses))]
    lines = []
    for i, (span_length, parts) in enumerate(zip(span_lengths, counts, strict=True)):
        ends, directions = np.array([poses[i].trn, poses[i + 1].trn]), (locks[i], locks[i + 1])
        side = rotate(poses[i + 1].rot, cable.nodes[i + 1].bulge or ZERO)
        if span_length > chords(ends)[0] * (1 + 1e-9) and parts > 1:
            line = slack_span(ends, directions, span_length, parts, down, side)
            side = side if any(side) else vec3(line.mean(axis=0) - ends.mean(axis=0))
        else:
            line = divided(ends, parts)[0]
        if obstacles.near(line, cable.section.width):
            shape = SpanShape(ends, directions, cable.nodes[i + 1].length, cable.segment_length)
            line = _clear_line(cable, i, shape, line, side if any(side) else scale(down, -1.0), obstacles)
        lines.append(line)
    return lines


def _direction_at(cable: Cable, poses: list[Pose], index: int) -> Vec3 | None:
    """Return the direction in which a cable is laid through a lock or a guide, so that it has no kink there."""
    joint, axis = cable.nodes[index].joint, rotate(poses[index].rot, Z)
    if joint != "slide":
        return axis if joint == "lock" else None
    onward = np.subtract(poses[index + 1].trn, poses[index - 1].trn)
    if not onward.any():
        return axis
    onward /= np.linalg.norm(onward)
    return scale(axis, math.copysign(1.0, onward @ axis)) if abs(onward @ axis) > 0.5 else vec3(onward)


def _clear_line(
    cable: Cable, span: int, shape: SpanShape, line: FloatArray, side: Vec3, every: Obstacles
) -> FloatArray:
    """Return a span's line, or one round what is in its way, or raise the span's number and the body."""
    obstacles = SpanObstacles(every, cable, span)
    if buried := obstacles.buried_end(shape.ends):
        message = f'span {span + 1} is fixed inside "{buried[1]}". Move the node out of it. {_PASS_THROUGH}'
        raise _refusal(cable, cable.nodes[span + buried[0]].origin, message)
    if not (blocker := obstacles.blocker(line)):
        return line
    node, body = cable.nodes[span + 1], "the ground" if blocker[0] == GROUND else f'"{blocker[0]}"'
    every.detours += 1
    if every.detours > MOST_DETOURS:
        message = f"span {span + 1} runs through {body}, and one load finds a way for only {MOST_DETOURS} spans."
        raise _refusal(cable, node.origin, f"{message} Add nodes that lead round it.")
    found = detour(shape, line, np.array(side) / math.hypot(*side), obstacles)
    if found is None:
        way = (
            f"no way round it for {node.length:.6g} m. Lengthen the span, or" if node.length else "no way round it. So"
        )
        message = f"span {span + 1} runs through {body}, and there is {way} add a node that leads round it."
        raise _refusal(cable, node.origin, f"{message} {_PASS_THROUGH}", "length")
    count = max(round(float(chords(found).sum()) / cable.segment_length), len(found) - 1)
    return found if count == len(found) - 1 or count > MOST_SEGMENTS else divided(found, count)[0]


def _refusal(cable: Cable, origin: Origin, message: str, attribute: str = "") -> LinkworkError:
    name = cable.path.rpartition("/")[2]
    return LinkworkError(Problem.at(origin.attributes.get(attribute, origin.span), f'<cable name="{name}">: {message}'))


def _connector_pose(model: Model, path: str) -> Pose:
    connector = model.connector[path]
    return model.body[connector.body].pose @ connector.pose


def _through(
    model: Model,
    cable: Cable,
    poses: list[Pose],
    points: FloatArray,
    span_lengths: list[float],
    counts: list[int],
    count: int,
) -> Route:
    """Return the route along `points`, which divide each span into its `counts`."""
    pieces = np.split(chords(points), np.cumsum(counts)[:-1])
    lengths = np.concatenate(
        [piece * (span_length / piece.sum()) for piece, span_length in zip(pieces, span_lengths, strict=True)]
    )
    node_at = np.concatenate([[0.0], np.cumsum(span_lengths)])
    if cable.routing == "path":
        points, reached = divided(points, count)
        lengths = chords(points)
        node_at = np.interp(node_at, reached, np.concatenate([[0.0], np.cumsum(lengths)]))
    places = np.concatenate([[0.0], np.cumsum(lengths)])
    _check_folds(cable, points, places, node_at)
    misses = np.linalg.norm(along(points, places, node_at) - [pose.trn for pose in poses], axis=1)
    error = max(np.abs(lengths - cable.segment_length).max(), misses.max())

    level = axis_angle((1.0, 0.0, 0.0), 0.0 if model.up == "y" else math.pi / 2)
    heading = rotate(conjugate(level), vec3(points[1] - points[0]))
    frames = transported(multiply(level, axis_angle((0.0, 1.0, 0.0), math.atan2(heading[0], heading[2]))), points)
    # A flat cable lies in each lock with its width along the connector's x. A round one has no side to turn that way.
    round_throughout = all(it.round for it in (cable.section, *(part.section for part in cable.sections)))
    rolls: dict[float, float] = {}
    for node, pose, at in zip(cable.nodes, poses, node_at.tolist(), strict=True):
        if node.joint == "lock" and not (rolls and round_throughout):
            before = next(reversed(rolls.values()), 0.0)
            roll = _roll(frames[min(int(np.abs(places - at).argmin()), len(frames) - 1)], pose.rot)
            rolls[at] = before + math.remainder(roll - before, math.pi) if rolls else roll
    if rolls:
        turns = np.interp((places[:-1] + places[1:]) / 2, list(rolls), list(rolls.values()))
        frames = [multiply(frame, axis_angle(Z, turn)) for frame, turn in zip(frames, turns.tolist(), strict=True)]
    return Route(
        tuple(map(vec3, points)), tuple(frames), tuple(lengths.tolist()), tuple(node_at.tolist()), error=float(error)
    )


def _roll(frame: Quat, wanted: Quat) -> float:
    """Return the turn about its own z that brings a frame nearest to another."""
    w, _, _, z = multiply(conjugate(frame), wanted)
    return math.remainder(2 * math.atan2(z, w), math.tau)


def _direct(cable: Cable, poses: list[Pose]) -> Route:
    points = np.array([pose.trn for pose in poses])
    oriented = [node.oriented or node.joint == "lock" for node in cable.nodes]
    frames = transported(poses[0].rot, points)
    last = poses[-1].rot if oriented[-1] else frames[-1]
    stated = "segment_length" in cable.origin.attributes
    reach = cable.segment_length if stated else float(chords(points)[-1])
    points = np.vstack([points, points[-1] + scale(rotate(last, Z), reach)])
    lengths = chords(points)
    places = np.concatenate([[0.0], np.cumsum(lengths)])
    _check_folds(cable, points, places, places[:-1])
    frames, error = [], float(np.abs(lengths - reach).max())
    for pose, given, edge, length in zip(poses, oriented, np.diff(points, axis=0), lengths, strict=True):
        start = pose.rot if given or not frames else frames[-1]
        frames.append(aimed(start, vec3(edge / length)))
        if given:
            error = max(error, math.dist(scale(rotate(pose.rot, Z), reach), edge))
    for i in range(1, len(frames)):  # q and -q are one rotation, so take the sign nearer the last frame.
        if np.dot(frames[i - 1], frames[i]) < 0:
            frames[i] = multiply(frames[i], (-1.0, 0.0, 0.0, 0.0))
    node_at = tuple(places[:-1].tolist())
    return Route(tuple(map(vec3, points)), tuple(frames), tuple(lengths.tolist()), node_at, error=error)


def _check_folds(cable: Cable, points: FloatArray, places: FloatArray, node_at: FloatArray) -> None:
    edges, lengths = np.diff(points, axis=0), chords(points)
    folded = (edges[:-1] * edges[1:]).sum(axis=1) <= (1e-6 - 1) * lengths[:-1] * lengths[1:]
    if folded.any():
        node = cable.nodes[int(np.abs(node_at - places[1 + folded.argmax()]).argmin())]
        message = 'the cable doubles straight back on itself here. Add a node to one side, or slack with "length".'
        raise _refusal(cable, node.origin, message)


def _check_places(cable: Cable) -> None:
    total = cable.rest_length
    for clamp in cable.clamps:
        if clamp.at > total * (1 + _ROUNDING):
            raise _refusal(cable, clamp.origin, f"the clamp is past the end of its {total:.6g} m.", "at")
    middles = [(start + end) / 2 for start, end in itertools.pairwise(cable.places.tolist())]
    for part in cable.sections:
        if part.start >= total:
            raise _refusal(cable, part.origin, f"the section starts past the end of its {total:.6g} m.", "from")
        if not any(part.start <= middle < part.end for middle in middles):
            raise _refusal(cable, part.origin, "the section is shorter than a segment. Make the segments shorter.")


def _anchors(model: Model, cable: Cable, poses: list[Pose]) -> tuple[Anchor, ...]:
    points, frames = np.array(cable.route.points), np.array(cable.route.frames)

    def anchored(at: float, connector: str, joint: Fixing) -> tuple[Anchor, Pose]:
        body = model.body[model.connector[connector].body]
        laid = anchor_as_it_lies(cable.places, points, frames, at)
        pose = body.pose.inverse() @ laid
        return Anchor(min(at, cable.rest_length), connector, body.path, pose, joint), laid

    anchors = []
    for node, pose, at in zip(cable.nodes, poses, cable.route.node_at, strict=True):
        if node.connector:
            anchor, laid = anchored(at, node.connector, node.joint)
            direction = rotate(pose.rot, Z)
            if node.joint == "lock" and np.dot(direction, rotate(laid.rot, Z)) < -0.95:
                message = (
                    f'the cable is laid against the +z of "{node.connector}", along which a lock makes it run. '
                    'Turn the connector round, or give the cable slack with "length".'
                )
                raise _refusal(cable, node.origin, message)
            rot = multiply(conjugate(model.body[anchor.body].pose.rot), aimed(laid.rot, direction))
            anchors.append(replace(anchor, pose=Pose(anchor.pose.trn, rot)))
    return (*anchors, *(anchored(clamp.at, clamp.connector, clamp.joint)[0] for clamp in cable.clamps))
