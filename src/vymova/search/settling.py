"""A search that hands over the part of its lattice on which all live paths agree."""

from __future__ import annotations

import numpy as np

from vymova.arrays import NONE, Flags, Ints, ints
from vymova.automata.unit_table import PAUSE
from vymova.jit import kernel
from vymova.search.decoder import Decoder
from vymova.search.lattice import Lattice
from vymova.search.paths import FIRST_STATE, LAST_STATE
from vymova.search.trace import FRAME, PREVIOUS, RIVAL, UNIT, Trace, free_dead_records

_PATIENCE = 300  # frames to wait for a pause, since rivals that cross a cut are lost


class SettlingDecoder(Decoder):
    """Each lattice, the last included, starts where the one before it ended."""

    def settled(self) -> Lattice | None:
        """Up to the latest junction beside a pause that every live path has passed."""
        paths = self._paths
        (links, scores, size), count = paths.trace, paths.instances.size[0]
        keys, backs = paths.instances.rows[:count], paths.backs[:count]
        last = keys[:, LAST_STATE] - keys[:, FIRST_STATE]
        live = (np.arange(backs.shape[1]) <= last[:, None]) & (paths.scores[:count] > -np.inf)
        passing = np.bincount(backs[live], minlength=size[0]).astype(np.int32)
        _count_paths(links, passing)
        shared = ints(np.flatnonzero(passing == max(passing[0], 1)))
        if (cut := _best_cut(links, shared, int(paths.frame[0]))) == NONE:
            return None
        trace = Trace(links[: cut + 1].copy(), scores[: cut + 1].copy(), ints([cut + 1]))
        ends = free_dead_records(trace, ints([cut]))[[cut]]
        _start_from(links[: size[0]], cut, np.zeros(size[0], bool))
        scores[0], backs[backs == cut] = scores[cut], 0
        return Lattice(trace.links[: trace.size[0]], trace.scores, ends, np.zeros(1))


def _best_cut(links: Ints, shared: Ints, now: int) -> int:
    frames, units = links[shared, FRAME], links[shared, UNIT]
    usable = (units == NONE) & (frames > links[0, FRAME]) & (frames < now)
    by_pause = usable & ((np.roll(units, 1) == PAUSE) | (np.roll(units, -1) == PAUSE))
    if by_pause.any():
        return int(shared[by_pause][-1])
    overdue = usable & (frames > links[0, FRAME] + _PATIENCE)
    return int(shared[overdue][-1]) if overdue.any() else NONE


@kernel
def _count_paths(links: Ints, passing: Ints) -> None:
    for record in range(len(passing) - 1, 0, -1):
        passing[links[record, PREVIOUS]] += passing[record]


@kernel
def _start_from(links: Ints, cut: int, follows: Flags) -> None:
    """Make record 0 stand for `cut`, and drop the rivals that did not pass through it."""
    follows[cut], links[0, FRAME] = True, links[cut, FRAME]
    for record in range(cut + 1, len(links)):
        follows[record] = follows[links[record, PREVIOUS]]
        if links[record, PREVIOUS] == cut:
            links[record, PREVIOUS] = 0
        if links[record, UNIT] == NONE:
            kept, rival = record, links[record, RIVAL]
            while rival != NONE:
                if follows[rival]:
                    links[kept, RIVAL], kept = rival, rival
                rival = links[rival, RIVAL]
            links[kept, RIVAL] = NONE
