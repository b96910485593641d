"""Transcripts that are not their recordings'.

An unfamiliar voice fits every word poorly. So a transcript is measured against the best that a free
loop of the corpus's words does on the same sound.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from vymova.features.front_end import Features
from vymova.language.pronunciations import Coded
from vymova.language.word_automaton import word_chain, word_loop
from vymova.recognition.aligner import unweighted_graph
from vymova.recognition.decoding import decode, pruning_for
from vymova.recognition.model import Model
from vymova.recognition.scoring import repeatable_blocks

Said = Sequence[Sequence[Coded]]

_MOST_RIVALS = 100
_BEAM, _LOOP_BEAM = 10_000.0, 300.0
_SLACK = 2.0  # for each frame, so that two small losses count as alike
_MOST_RATIO = 2.0


class Proofreader:
    """Threads can share it."""

    def __init__(self, model: Model, transcripts: Sequence[Said]) -> None:
        counts = Counter(tuple(word) for each in transcripts for word in each)
        rivals = [word for word, _ in counts.most_common(_MOST_RIVALS)]
        loop = word_loop(np.zeros(len(rivals) + 1, np.float32))
        self._model, self._loop = model, unweighted_graph(model, loop, rivals)

    def doubts(self, words: Said, features: Features) -> bool:
        blocks = repeatable_blocks(self._model, features)
        chain = unweighted_graph(self._model, word_chain(len(words)), words)
        own = decode(chain, pruning_for(chain, _BEAM), blocks)
        free = decode(self._loop, pruning_for(self._loop, _LOOP_BEAM), blocks)
        if own is None or free is None:
            return False
        streams = self._model.first_column[1:-1]
        parts = (part for each in blocks() for part in np.split(each, streams, axis=1))
        ceiling = sum(each.max(axis=1).sum(dtype=float) for each in parts)
        ceiling += _SLACK * sum(each.stop - each.start for each in own.best_words())
        return bool(ceiling - own.score > _MOST_RATIO * (ceiling - free.score))
