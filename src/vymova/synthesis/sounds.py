"""The English phones that the synthesiser knows, each as a run of steady targets."""

from __future__ import annotations

from dataclasses import dataclass, replace

Formants = tuple[int, int, int]


@dataclass(frozen=True)
class Target:
    """A pose of the vocal tract. Frequencies are in Hz, for a long tract; amplitudes are linear."""

    seconds: float
    formants: Formants
    voicing: float = 0.0
    hiss: float = 0.0
    hiss_centre: int = 4000
    damping: float = 1.0
    """Multiplies the formants' bandwidths."""


def _vowel(seconds: float, *glide: Formants) -> tuple[Target, ...]:
    return tuple(Target(seconds / len(glide), each, voicing=1.0) for each in glide)


def _approximant(formants: Formants) -> tuple[Target, ...]:
    return (Target(0.07, formants, voicing=0.6),)


def _nasal(formants: Formants) -> tuple[Target, ...]:
    return (Target(0.08, formants, voicing=0.4, damping=3.0),)


def _fricative(place: Formants, centre: int, hiss: float, voiced: bool) -> tuple[Target, ...]:
    return (Target(0.07 if voiced else 0.1, place, 0.2 * voiced, hiss, centre, damping=2.0),)


def _stop(place: Formants, centre: int, voiced: bool) -> tuple[Target, ...]:
    closure = Target(0.045, place, 0.08 * voiced, 0.0, centre, damping=2.0)
    return closure, replace(closure, seconds=0.02 if voiced else 0.04, hiss=0.25)


_LIPS, _TEETH, _RIDGE = (220, 900, 2200), (250, 1400, 2600), (220, 1700, 2700)
_PALATE, _VELUM = (250, 1900, 2500), (250, 2000, 2300)

PAUSE = Target(0.0, (500, 1500, 2500))
PHONES = {
    "IY": _vowel(0.13, (280, 2250, 3000)),
    "IH": _vowel(0.09, (400, 1950, 2550)),
    "EH": _vowel(0.10, (550, 1800, 2500)),
    "AE": _vowel(0.14, (690, 1680, 2400)),
    "AA": _vowel(0.14, (730, 1100, 2450)),
    "AO": _vowel(0.14, (570, 850, 2400)),
    "AH": _vowel(0.08, (620, 1250, 2450)),
    "UW": _vowel(0.13, (310, 900, 2250)),
    "ER": _vowel(0.13, (480, 1350, 1700)),
    "AY": _vowel(0.18, (720, 1200, 2500), (420, 1950, 2550)),
    "AW": _vowel(0.18, (720, 1300, 2500), (440, 950, 2350)),
    "OW": _vowel(0.16, (540, 1000, 2350), (400, 820, 2300)),
    "L": _approximant((340, 1050, 2850)),
    "R": _approximant((330, 1100, 1450)),
    "W": _approximant((300, 650, 2200)),
    "M": _nasal((260, 1000, 2150)),
    "N": _nasal((260, 1650, 2700)),
    "F": _fricative(_LIPS, 2000, 0.08, voiced=False),
    "V": _fricative(_LIPS, 2000, 0.06, voiced=True),
    "TH": _fricative(_TEETH, 4200, 0.07, voiced=False),
    "DH": _fricative(_TEETH, 4200, 0.05, voiced=True),
    "S": _fricative(_RIDGE, 5500, 0.35, voiced=False),
    "Z": _fricative(_RIDGE, 5500, 0.2, voiced=True),
    "SH": _fricative(_PALATE, 2800, 0.4, voiced=False),
    "P": _stop(_LIPS, 900, voiced=False),
    "B": _stop(_LIPS, 900, voiced=True),
    "T": _stop(_RIDGE, 4000, voiced=False),
    "D": _stop(_RIDGE, 4000, voiced=True),
    "K": _stop(_VELUM, 1900, voiced=False),
    "G": _stop(_VELUM, 1900, voiced=True),
}
