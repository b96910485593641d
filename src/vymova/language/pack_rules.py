"""The notation of a pack's lines: symbols, <classes>, {sets}, and rules made of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vymova.errors import VymovaError, counted, suggest
from vymova.language.rewriting import EDGE, MOST_ITEMS, Item, Output, Rule
from vymova.language.spelling import fold

STRESS_MARK = "\u0301"
SIGNS = frozenset({"->", "/", "_", "#", "0", ".", "=", "*", "{", "}", "-"})
_TOKEN = re.compile(r"->|<[^\s<>]*>|[{}*/=]|(?:(?!->)[^\s{}*/=<])+|<")


class Line(NamedTuple):
    where: str
    text: str

    @property
    def tokens(self) -> list[str]:
        return _TOKEN.findall(self.text)

    def error(self, cause: str, fix: str) -> VymovaError:
        return VymovaError(self.where, cause, fix)


class Group(NamedTuple):
    """A symbol, a class or a set as it is written."""

    members: tuple[int, ...]
    repeats: bool = False


class Symbols:
    """A pack's letters or its phones, numbered from 1, with their classes."""

    def __init__(self, kind: str, names: Iterable[str]) -> None:
        self.kind = kind
        self.names = ["#", *names]
        self.numbers = {name: number for number, name in enumerate(self.names) if number != EDGE}
        self.classes: dict[str, tuple[int, ...]] = {}
        self.stressed: dict[int, int] = {}
        """Each unstressed symbol's stressed twin."""

    @property
    def count(self) -> int:
        return len(self.names)

    def members(self, line: Line, tokens: Sequence[str]) -> tuple[int, ...]:
        """A list of symbols and classes, in order."""
        return tuple(member for token in tokens for member in self._named(line, token))

    def groups(self, line: Line, tokens: Sequence[str], context: bool = False) -> list[Group]:
        groups: list[Group] = []
        inside: list[int] | None = None
        for token in tokens:
            if token == "{" and inside is None:
                inside = []
            elif token == "}" and inside:
                groups.append(Group(tuple(inside)))
                inside = None
            elif token == "*" and context and groups and inside is None:
                groups[-1] = groups[-1]._replace(repeats=True)
            else:
                members = (EDGE,) if token == "#" and context else self._named(line, token)
                if inside is None:
                    groups.append(Group(members))
                else:
                    inside += members
        if inside is not None:
            raise line.error("a '{' is never closed", "End the set with '}'")
        return groups

    def items(self, groups: Iterable[Group], any_stress: bool) -> tuple[Item, ...]:
        twins = self.stressed if any_stress else {}
        return tuple(
            Item(
                frozenset(members).union(twins[each] for each in members if each in twins), repeats
            )
            for members, repeats in groups
        )

    def _named(self, line: Line, token: str) -> tuple[int, ...]:
        if token in self.numbers:
            return (self.numbers[token],)
        if token in SIGNS:
            raise line.error(
                f"'{token}' is out of place",
                _PLACES.get(token, f"Write a {self.kind} or a <class> there"),
            )
        if token.startswith("<"):
            if (name := token[1:-1]) in self.classes:
                return self.classes[name]
            raise line.error(
                f"{token} is not a class of {self.kind}s",
                f"Define it before it is used. {suggest(name, self.classes)}",
            )
        if self.kind == "letter" and len(token) == 1 and fold(token) in self.numbers:
            return (self.numbers[fold(token)],)
        if token in self.classes:
            fix = f"Write <{token}> for the class"
        elif all(char in self.numbers or char in SIGNS for char in token):
            fix = f"Put spaces between {self.kind}s and signs: '{' '.join(token)}'"
        else:
            fix = f"Add it to '{self.kind}s ='. {suggest(token, self.numbers)}"
        raise line.error(f"'{token}' is not one of the pack's {self.kind}s", fix)


_PLACES = {
    "#": "Use '#' for a word's edge in a context, and ';' to start a comment",
    "*": "Put '*' after an item of a context",
    "0": "Use '0' alone after '->', for nothing",
    "}": "Write a set as '{a b}', with at least one member",
    "{": "Write a set as '{a b}', in a rule and not inside another set",
    "_": "Write one '_' after '/', as in 'a -> b / c _ d'",
    "->": "Write one rule on each line",
}


def parse_rule(line: Line, source: Symbols, target: Symbols) -> Rule:
    """`FOCUS -> OUTPUT`, and perhaps `/ LEFT _ RIGHT`."""
    change, context = _split(line.tokens, "/")
    before, after = _split(change, "->")
    if not before or not after:
        raise line.error(
            "this is not a rule",
            "Write 'a -> b', 'a -> b / left _ right', or 'a -> 0' to drop something",
        )
    left, right = _split(["_"] if context is None else context, "_")
    if right is None:
        raise line.error("the context has no '_'", "Put '_' where the rewritten part stands")
    # Between letters and phones, a plain symbol stands for its stressed twin too.
    any_stress = source is not target
    focus = source.groups(line, before)
    written = [] if after == ["0"] else target.groups(line, after)
    rule = Rule(
        source.items(source.groups(line, left, context=True), any_stress),
        source.items(focus, any_stress),
        source.items(source.groups(line, right, context=True), any_stress),
        _outputs(line, focus, written, source, target),
    )
    return _within_limit(line, rule)


def parse_boundary(line: Line, phones: Symbols) -> Rule:
    """`LEFT . RIGHT`, as a rule with no focus."""
    left, right = _split(line.tokens, ".")
    if right is None:
        raise line.error("there is no boundary", "Put ' . ' between the syllables, as in 'n . t'")
    before, after = (phones.items(phones.groups(line, each, True), False) for each in (left, right))
    return _within_limit(line, Rule(before, (), after))


def _within_limit(line: Line, rule: Rule) -> Rule:
    if max(len(rule.left), len(rule.focus + rule.right), len(rule.outputs)) >= MOST_ITEMS:
        raise line.error(f"the rule has {MOST_ITEMS} or more items in a row", "Shorten it")
    return rule


def _split(tokens: list[str], sign: str) -> tuple[list[str], list[str] | None]:
    if sign not in tokens:
        return tokens, None
    at = tokens.index(sign)
    return tokens[:at], tokens[at + 1 :]


def _outputs(
    line: Line, focus: list[Group], written: list[Group], source: Symbols, target: Symbols
) -> tuple[Output, ...]:
    """Each class written answers the next class of the focus, and each vowel its next vowel."""
    twins = source.stressed if source is not target else {}
    classes = [at for at, group in enumerate(focus) if len(group.members) > 1]
    bearers = {*twins, *twins.values()}
    vowels = [at for at, group in enumerate(focus) if not bearers.isdisjoint(group.members)]
    stressed = set(twins.values()) if source.kind == "letter" else set()
    outputs = []
    for members, _ in written:
        is_vowel = not target.stressed.keys().isdisjoint(members)
        place = vowels.pop(0) if is_vowel and vowels else 0
        if len(members) == 1:
            members *= len(focus[place].members)
        elif not classes:
            raise line.error(
                "a class after '->' has none before it to answer",
                f"Write a single {target.kind}, or a class of the same size before '->'",
            )
        elif len(focus[place := classes.pop(0)].members) != len(members):
            raise line.error(
                f"{counted(len(focus[place].members), source.kind)} "
                f"cannot pair off with {counted(len(members), target.kind)}",
                "Give the two classes as many members, in matching order",
            )
        table = dict(zip(focus[place].members[::-1], members[::-1], strict=True))
        table = {twins[each]: table[each] for each in table if each in twins} | table
        for each in stressed.intersection(table):
            table[each] = target.stressed.get(table[each], table[each])
        outputs.append(Output(place, table))
    return tuple(outputs)
