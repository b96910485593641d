"""What the synthetic voices say: a few kinds of command, with their dictionary and grammar."""

from __future__ import annotations

import numpy as np

DICTIONARY = """\
back B AE K
close K L OW Z
door D AO R
down D AW N
fan F AE N
five F AY V
four F AO R
go G OW
lamp L AE M P
left L EH F T
light L AY T
move M UW V
now N AW
off AO F
on AA N
one W AH N
open OW P AH N
please P L IY Z
right R AY T
shutter SH AH T ER
six S IH K S
the DH AH
three TH R IY
turn T ER N
two T UW
up AH P
window W IH N D OW
"""
PRONUNCIATIONS = {word: phones for word, *phones in map(str.split, DICTIONARY.splitlines())}

# A command takes one word from each of its slots.
_COMMANDS = {
    "move": ("go move", "left right up down back", "one two three four five six"),
    "switch": ("turn", "on off", "the", "lamp fan light"),
    "open": ("open close", "the", "door window shutter"),
}
_ENDINGS = ("please", "now")


def sentence(random: np.random.Generator) -> list[str]:
    slots = list(_COMMANDS.values())[random.integers(len(_COMMANDS))]
    words = [str(random.choice(slot.split())) for slot in slots]
    return [*words, str(random.choice(_ENDINGS))] if random.random() < 0.5 else words


def grammar() -> str:
    """Every sentence that `sentence` can give, in JSGF."""
    commands = " | ".join(f"<{name}>" for name in _COMMANDS)
    lines = ["#JSGF V1.0;", "grammar commands;", ""]
    lines.append(f"public <command> = ({commands}) [{' | '.join(_ENDINGS)}];")
    for name, slots in _COMMANDS.items():
        choices = (f"({slot.replace(' ', ' | ')})" if " " in slot else slot for slot in slots)
        lines.append(f"<{name}> = {' '.join(choices)};")
    return "\n".join(lines) + "\n"
