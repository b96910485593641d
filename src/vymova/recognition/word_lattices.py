"""A search's lattice as a graph of words with times."""

from __future__ import annotations

from collections.abc import Callable

from vymova.automata.unit_table import PAUSE
from vymova.features.audio import Sound
from vymova.recognition.decoding import seconds
from vymova.results import WordArc, WordLattice
from vymova.search.lattice import Lattice
from vymova.search.trace import FRAME

_BEAM = 60.0


def word_lattice(lattice: Lattice, spelling: Callable[[int], str], sound: Sound) -> WordLattice:
    arcs, ends = lattice.word_arcs(_BEAM)
    junctions = sorted({0, *(junction for arc in arcs for junction in arc[:2])})
    node = {junction: number for number, junction in enumerate(junctions)}
    times = [seconds(lattice.links.item(each, FRAME), sound) for each in junctions]
    found = [
        WordArc(
            node[source], node[target], None if word == PAUSE else spelling(word), round(score, 3)
        )
        for source, target, word, score in sorted(arcs)
    ]
    found += [WordArc(node[end], len(node), None, round(weight, 3)) for end, weight in ends.items()]
    return WordLattice((*times, times[-1]), tuple(found))
