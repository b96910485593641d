"""A language pack's text, checked and turned into symbols and rules."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vymova.errors import VymovaError, counted, listing, suggest
from vymova.language.pack_rules import (
    SIGNS,
    STRESS_MARK,
    Line,
    Symbols,
    parse_boundary,
    parse_rule,
)
from vymova.language.rewriting import Rule
from vymova.language.spelling import fold

MOST_LINES = 2000
MOST_SYMBOLS = 1000
_NEEDED = ("language", "alphabet", "phones", "letters to phones")
_SECTIONS = (*_NEEDED, "stress", "phones to phones", "phones to letters", "syllables", "relatives")
_AS_TYPED = {"’": "'", "‘": "'", "→": "->", "–>": "->", "∅": "0", "\ufeff": "", "\u200b": ""}

_Settings = dict[str, Line]
"""The text after the `=` of each `name = ...` line."""


@dataclass(frozen=True)
class Pack:
    where: str
    name: str
    alphabet: str
    letters: Symbols
    """The alphabet, then the stressed letters."""
    phones: Symbols
    always_stressed: frozenset[int]
    letter_rules: list[Rule]
    phone_rules: list[Rule]
    spelling_rules: list[Rule]
    boundaries: list[Rule]
    relatives: dict[int, tuple[int, ...]]


@dataclass(frozen=True)
class _Section:
    heading: Line
    lines: list[Line]

    def settings(self, needed: Sequence[str] = (), only: Sequence[str] = ()) -> _Settings:
        found: _Settings = {}
        for line in self.lines:
            name, _, value = (part.strip() for part in line.text.partition("="))
            if len(name.split()) != 1 or not value:
                raise line.error(
                    f"lines in {self.heading.text} have the form 'name = ...'",
                    "Write one name, '=' and its values, or start a comment with ';'",
                )
            if only and name not in only:
                raise line.error(f"{self.heading.text} has no '{name}'", suggest(name, only))
            if name in found:
                raise line.error(f"'{name}' is given twice", "Keep one of the two lines")
            found[name] = Line(line.where, value)
        for name in needed:
            if name not in found:
                raise self.heading.error(f"this section lacks '{name}'", f"Add '{name} = ...'")
        return found


def parse_pack(text: str, where: str) -> Pack:
    sections = _sections(text, where)
    name = sections["language"].settings(["name"], ["name"])["name"].text
    letters = _symbols("letter", sections["alphabet"].settings(["letters"]))
    phones = _symbols("phone", sections["phones"].settings(["phones", "vowel"]))
    alphabet = "".join(letters.names[1:])
    always = _read_stress(sections["stress"], letters, phones) if "stress" in sections else ()

    def lines(section: str) -> list[Line]:
        return sections[section].lines if section in sections else []

    def covering(section: str, source: Symbols, target: Symbols) -> list[Rule]:
        rules = [parse_rule(line, source, target) for line in lines(section)]
        if section in sections:
            _check_cover(sections[section], rules, source)
        return rules

    relatives = sections["relatives"].settings() if "relatives" in sections else {}
    return Pack(
        where,
        name,
        alphabet,
        letters,
        phones,
        frozenset(always),
        covering("letters to phones", letters, phones),
        [parse_rule(line, phones, phones) for line in lines("phones to phones")],
        covering("phones to letters", phones, letters),
        [parse_boundary(line, phones) for line in lines("syllables")],
        {
            member: phones.members(line, line.tokens)
            for phone, line in relatives.items()
            for member in phones.members(line, [phone])
        },
    )


def _sections(text: str, where: str) -> dict[str, _Section]:
    for typed, meant in _AS_TYPED.items():
        text = text.replace(typed, meant)
    rows = re.split("\r\n?|\n", unicodedata.normalize("NFC", text), maxsplit=MOST_LINES)
    if len(rows) > MOST_LINES and rows[-1].strip():
        raise VymovaError(
            where,
            f"it has more than {counted(MOST_LINES, 'line')}, too many for a language pack",
            "Give single words' pronunciations in a lexicon",
        )
    sections: dict[str, _Section] = {}
    section = None
    for number, row in enumerate(rows, 1):
        line = Line(f"{where}, line {number}", " ".join(row.partition(";")[0].split()))
        if line.text.startswith("[") and "->" not in line.text:
            name = line.text.strip("[] ").lower()
            if name not in _SECTIONS:
                raise line.error(f"there is no section [{name}]", suggest(name, _SECTIONS))
            if name in sections:
                raise line.error(f"[{name}] comes twice", "Join the two sections")
            section = sections[name] = _Section(line, [])
        elif line.text:
            if section is None:
                raise line.error(
                    "this line is in no section",
                    "Start a language pack with [language], and comments with ';'",
                )
            section.lines.append(line)
    for name in _NEEDED:
        if name not in sections:
            raise VymovaError(
                where, f"it has no [{name}] section", "Add one, as in a built-in pack"
            )
    return sections


def _symbols(kind: str, settings: _Settings) -> Symbols:
    listed = settings.pop(f"{kind}s")
    names = listed.tokens
    if len(names) > MOST_SYMBOLS:
        raise listed.error(f"there are over {counted(MOST_SYMBOLS, kind)}", "Use a lexicon instead")
    for name in names:
        if name in SIGNS or name.startswith("<"):
            raise listed.error(f"'{name}' is a sign of the rules, not a {kind}", "Leave it out")
        if kind == "letter" and len(fold(name)) != 1:
            raise listed.error(
                f"'{name}' is not a single character in lower case",
                f"List '{' '.join(fold(name))}', and write a rule for what they spell together",
            )
    if kind == "letter":
        names = [fold(name) for name in names]
    _check_distinct(listed, names)
    symbols = Symbols(kind, names)
    for name, line in settings.items():
        symbols.classes[name] = symbols.members(line, line.tokens)
        if len(symbols.classes[name]) > MOST_SYMBOLS:
            raise line.error(f"the class has over {counted(MOST_SYMBOLS, 'member')}", "Shorten it")
    return symbols


def _check_distinct(line: Line, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise line.error(f"'{name}' is listed twice", "Keep one")
        seen.add(name)


def _read_stress(section: _Section, letters: Symbols, phones: Symbols) -> tuple[int, ...]:
    """Give the letters and phones their stressed twins. Returns the letters always stressed."""
    needed = ["letters", "unstressed", "stressed"]
    settings = section.settings(needed, [*needed, "always"])

    def listed(name: str, symbols: Symbols) -> tuple[int, ...]:
        return symbols.members(settings[name], settings[name].tokens) if name in settings else ()

    plain, stressed = listed("unstressed", phones), listed("stressed", phones)
    if len(plain) != len(stressed):
        raise settings["stressed"].error(
            f"{counted(len(stressed), 'stressed phone')} cannot pair off with {len(plain)}",
            "List as many as 'unstressed' has, in matching order",
        )
    _check_distinct(settings["stressed"], (phones.names[each] for each in plain + stressed))
    phones.stressed = dict(zip(plain, stressed, strict=True))
    always = listed("always", letters)
    for letter in dict.fromkeys(listed("letters", letters) + always):
        name = unicodedata.normalize("NFC", letters.names[letter] + STRESS_MARK)
        letters.stressed[letter] = letters.count
        letters.numbers.setdefault(name, letters.count)  # á may be a letter in its own right
        letters.names.append(name)
    return always


def _check_cover(section: _Section, rules: Sequence[Rule], source: Symbols) -> None:
    """Nothing may vanish for want of a rule, and no rule may be hidden by an earlier one."""
    covered: set[int] = set()
    for line, rule in zip(section.lines, rules, strict=True):
        if rule.focus[0].symbols <= covered:
            raise line.error(
                "this rule can never apply, since an earlier one with no context always does",
                "Move it above that rule",
            )
        if len(rule.focus) == 1 and not rule.left and not rule.right:
            covered |= rule.focus[0].symbols
    if missing := [name for name, number in source.numbers.items() if number not in covered]:
        raise section.heading.error(
            f"no rule always applies to {listing(missing)}",
            f"End the section with '{missing[0]} -> ...', or '{missing[0]} -> 0' if it is silent",
        )
