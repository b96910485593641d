"""A phone lattice as the search reads it: each run of arcs, valued for every hidden phone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vymova.arrays import Array, Doubles, Floats, Ints, ints, members, offsets_of
from vymova.jit import kernel
from vymova.levels.channel import Channel, run_keys
from vymova.levels.distortions import LONGEST_RUN
from vymova.levels.heard import Heard

_DENSITY_WEIGHT = 0.5
_LOSS_WEIGHT = 0.5
_MOST_DEVIATIONS = 3.0
_RUN_BEAM = 4.0
_PHONE_COST = 1.5  # about what words pay for a phone, so that the outlook does not flatter


class Edges(NamedTuple):
    first: Ints
    """Offsets of the edges that leave each node."""
    targets: Ints
    values: Floats
    """Edges × hidden phones."""
    models: Ints
    """For each of `values`, its row in the channel's contexts."""
    outlook: Doubles
    """For each node, about the best that any hidden phones can gain from there to the end."""
    best: Floats
    """Nodes × hidden phones: the best value of an edge with its target's outlook."""


def measures(heard: Heard) -> Doubles:
    """Arcs × 2: the log duration and the fit."""
    return np.stack((np.log(np.maximum(heard.frames, 1)), heard.fits), axis=1).astype(float)


def edges_of(heard: Heard, channel: Channel, exact: bool) -> Edges:
    """Unless `exact`, runs between the same nodes share one edge, and unlikely ones are dropped."""
    nodes, (width, size) = len(heard.times), channel.stand_ins.shape
    runs = _runs(heard, np.inf if exact else _RUN_BEAM)
    there, phones = runs >= 0, heard.phones
    sizes = there.sum(axis=1)
    sources = heard.sources[runs[:, 0]].astype(np.int64)
    pairs = sources * nodes + heard.targets[runs[np.arange(len(runs)), sizes - 1]]
    if exact:
        order = np.argsort(pairs, kind="stable")
        pairs, edge_of = pairs[order], np.argsort(order)
    else:
        pairs, edge_of = np.unique(pairs, return_inverse=True)

    usual = channel.usual.at(phones)
    standard = ((measures(heard) - usual.means) / usual.deviations).clip(
        -_MOST_DEVIATIONS, _MOST_DEVIATIONS
    )
    own = _LOSS_WEIGHT * heard.losses - channel.background[phones]
    intruding = channel.intruders[phones]
    crowded = own + intruding + _DENSITY_WEIGHT * channel.crowded.gains(standard)
    alone = channel.lengths[1] + channel.stand_ins[phones] + own[:, None]
    alone += _DENSITY_WEIGHT * channel.singles.at(phones).gains(standard[:, None])

    keys = run_keys(np.where(there, phones[runs], -1), width)
    first, stop = (np.searchsorted(channel.keys, keys, side) for side in ("left", "right"))
    run = np.repeat(np.arange(len(runs)), stop - first)
    model = np.arange(len(run)) + (first - offsets_of(stop - first)[:-1])[run]
    gains = _DENSITY_WEIGHT * channel.normals.at(model).gains(standard[runs[run]]) + own[runs[run]]
    learned = channel.frequencies[model] + (gains * there[run]).sum(axis=1)

    edges = Edges(
        offsets_of(np.bincount(pairs // nodes, minlength=nodes)),
        ints(pairs % nodes),
        np.full((len(pairs), size), -np.inf, np.float32),
        np.zeros((len(pairs), size), np.int32),
        np.full(nodes, -np.inf),
        np.full((nodes, size), -np.inf, np.float32),
    )
    leading = channel.stand_ins[phones] - intruding[:, None]
    _value_runs(edges, ints(edge_of), runs, phones, alone, leading, crowded, channel.lengths)
    rows = ints((width + 2) * size + model)
    _value_models(edges, ints(edge_of[run]), channel.hidden[model], learned, rows)
    _relax_stress(edges, channel)
    _look_ahead(edges, _PHONE_COST)
    return edges


def _runs(heard: Heard, beam: float) -> Ints:
    """Rows of arcs that follow one another, filled up with minus one."""
    order = ints(np.argsort(heard.sources, kind="stable"))
    first = offsets_of(np.bincount(heard.sources, minlength=len(heard.times)))
    runs: Array = np.full((len(order), LONGEST_RUN), -1, np.int32)
    runs[:, 0] = np.arange(len(order))
    found, losses = [runs], heard.losses
    for place in range(1, LONGEST_RUN):
        onward, packed = members(first, heard.targets[runs[:, place - 1]])
        runs = np.repeat(runs, np.diff(packed), axis=0)
        runs[:, place] = order[onward]
        losses = np.repeat(losses, np.diff(packed)) + heard.losses[runs[:, place]]
        runs, losses = runs[losses >= -beam], losses[losses >= -beam]
        found.append(runs)
    return np.concatenate(found)


def _relax_stress(edges: Edges, channel: Channel) -> None:
    phone, twin = channel.twins.T
    other = edges.values[:, twin] - np.float32(channel.stress_cost)
    better = other > edges.values[:, phone]
    edges.values[:, phone] = np.where(better, other, edges.values[:, phone])
    edges.models[:, phone] = np.where(better, edges.models[:, twin], edges.models[:, phone])


@kernel
def _value_runs(
    edges: Edges,
    edge_of: Ints,
    runs: Ints,
    phones: Ints,
    alone: Doubles,
    leading: Doubles,
    crowded: Doubles,
    lengths: Doubles,
) -> None:
    size = alone.shape[1]
    for run in range(len(runs)):
        one, two, three, edge = runs[run, 0], runs[run, 1], runs[run, 2], edge_of[run]
        length = 1 + (two >= 0) + (three >= 0)
        shared = crowded[one] + crowded[two] + (crowded[three] if length == 3 else 0.0)
        three = three if length == 3 else two
        for hidden in range(size):
            if length == 1:
                value, model = alone[one, hidden], (phones[one] + 2) * size + hidden
            else:
                lead = max(leading[one, hidden], leading[two, hidden], leading[three, hidden])
                value, model = shared + lead + lengths[length, hidden], hidden
            if value > edges.values[edge, hidden]:
                edges.values[edge, hidden], edges.models[edge, hidden] = value, model


@kernel
def _value_models(edges: Edges, edge_of: Ints, hidden: Ints, values: Doubles, rows: Ints) -> None:
    for at in range(len(values)):
        edge, phone = edge_of[at], hidden[at]
        if values[at] > edges.values[edge, phone]:
            edges.values[edge, phone], edges.models[edge, phone] = values[at], rows[at]


@kernel
def _look_ahead(edges: Edges, phone_cost: float) -> None:
    edges.outlook[-1] = 0.0
    for node in range(len(edges.outlook) - 2, -1, -1):
        best = edges.best[node]
        for edge in range(edges.first[node], edges.first[node + 1]):
            onward = np.float32(edges.outlook[edges.targets[edge]])
            for hidden in range(len(best)):
                best[hidden] = max(best[hidden], edges.values[edge, hidden] + onward)
        for hidden in range(len(best)):
            value = best[hidden] - (phone_cost if hidden else 0.0)
            edges.outlook[node] = max(edges.outlook[node], value)
