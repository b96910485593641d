"""A model in training, with all that later passes need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from vymova.acoustic.network import Network
from vymova.acoustic.streams import Stream
from vymova.acoustic.topology import stretched
from vymova.arrays import Doubles, Floats
from vymova.automata.unit_table import UnitTable
from vymova.recognition.settings import Reliability
from vymova.training.baum_welch import BaumWelch
from vymova.training.examples import ExampleMaker


@dataclass(frozen=True)
class Fitted:
    maker: ExampleMaker
    trainers: list[BaumWelch]
    """One for all the streams, or one for each."""
    weights: tuple[float, ...] = (1.0,)
    free_weights: tuple[str, ...] = ()
    """The streams whose weights are left to tuning."""
    reliability: Reliability | None = None
    aligning_lag: int | None = None
    with_networks: tuple[str, ...] = ()
    """The streams whose networks hear single frames."""
    stages: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    voices: Mapping[str, Floats] | None = None
    """In speaker-adaptive training, the transform that each speaker's frames have been through."""
    network: Network | None = None
    """That of the stage, which hears the first stream's frames in context."""
    stretched: bool = False
    sound: Fitted | None = None
    """The sound alone after its stages. It replaces the first stream, a mere guide."""

    def streams(self, networks: Mapping[str, Network]) -> tuple[Stream, ...]:
        found = [
            replace(each, network=networks.get(each.name, self.network))
            for trainer in self.trainers
            for each in trainer.acoustics.streams
        ]
        if self.sound:
            (found[0],) = self.sound.streams({})
        return tuple(replace(e, weight=w) for e, w in zip(found, self.weights, strict=True))

    def tables(self) -> tuple[UnitTable, ...]:
        found = tuple(table for each in self.trainers for table in each.acoustics.units)
        if self.sound:
            own = self.sound.tables()
            # A lag counts states, so the streams must all have the same copies of them.
            return own * len(found) if self.sound.stretched else own + found[1:]
        return tuple(map(stretched, found)) if self.stretched else found

    def state_counts(self) -> Doubles | None:
        """Of the sound, if it adapts to each voice."""
        sound = self.sound or self
        return None if sound.voices is None else sound.trainers[0].counts()
