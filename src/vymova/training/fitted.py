"""A model in training, with all that later passes need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from vymova.acoustic.network import Network
from vymova.arrays import Floats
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
