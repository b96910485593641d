"""What a beam search remembers between frames, and how it prunes.

An instance is one unit being heard: a node of a tree, the unit's automaton there, and the set of
right classes that this automaton serves. It holds a score and a back-pointer for each state.
"""

from __future__ import annotations

from typing import NamedTuple

from vymova.arrays import NONE, Doubles, Ints
from vymova.search.nodes import Nodes
from vymova.search.pool import ROW_WIDTH, Pool
from vymova.search.trace import Trace

# An instance's row. A pause's one choice is minus one less its state.
START, DEPTH, FIRST_STATE, FOLLOWERS, LAST_STATE, STOP, UNIT, TWIN = range(ROW_WIDTH)
LEAF = 0  # as a depth: the word ends here
DEPTHS = 2048  # above these, an instance's depth also holds its previous word
HISTORIES = 1 << 20
# A junction's row. One kind leads to words, and the other to a pause or the sentence's end.
STATE, LEFT, _, _, WINNER, NEWEST = range(6)
TO_PAUSE = NONE  # as its followers

BINS = 64
WIDENINGS = (1, 1.5, 3, 10, 100)
"""The factors by which a search that lost every path tries again."""


class Pruning(NamedTuple):
    beam: float
    most_instances: int
    lattice_beam: float
    """How far behind a junction's winner a rival is still kept. 0 keeps none."""
    looks_ahead: bool = False
    twin_beam: float = 0.0
    """Paths that differ in their previous word are kept apart while they are this close.

    With 0 they merge as they meet, and the lattice has only each word's best start.
    """

    def widened(self, factor: float) -> Pruning:
        most = round(factor * self.most_instances)
        return self._replace(beam=factor * self.beam, most_instances=most)


class Paths(NamedTuple):
    """All that a search has to remember between frames."""

    instances: Pool
    scores: Doubles
    """Instances × the states of a unit."""
    backs: Ints
    promises: Doubles
    """What each instance's paths have paid ahead for their word."""
    prospects: Doubles
    """Each instance's best score with its outlook, which is what the threshold is for."""
    twins: Pool
    """The instances without their previous words."""
    twin_prospects: Doubles
    junctions: Pool
    nodes: Nodes
    trace: Trace
    frame: Ints
    """One number: how many frames have been heard."""
    threshold: Doubles
    """One number: paths at or below this are dead."""
    work: Doubles
    """One instance's scores before a frame, then those after it."""
    work_backs: Ints
    histogram: Ints
