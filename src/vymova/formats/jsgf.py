"""JSGF grammars as trees of plain records."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from vymova.errors import VymovaError
from vymova.formats.files import read_text

_SYNTAX = r"""
start: [HEADER] _statement*
_statement: rule | grammar_name | import_line
grammar_name: "grammar" WORD ";"
import_line: "import" RULE ";"
rule: [PUBLIC] RULE "=" choice ";"
choice: alternative ("|" alternative)*
alternative: [WEIGHT] sequence
sequence: _item+
_item: word | reference | optional | any_number | one_or_more | "(" choice ")" | tagged
word: WORD | QUOTED
reference: RULE
optional: "[" choice "]"
any_number: _item "*"
one_or_more: _item "+"
tagged: _item TAG

HEADER.2: /#JSGF[^;\n]*;?/i
PUBLIC: "public"
RULE: /<[^<>\s]+>/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
QUOTED: /"(\\.|[^"\\\n])*"/
TAG: /\{(\\.|[^}\\])*\}/s
WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""
_QUOTES = "\"'“”„«»‘’"
_TAG_PART = re.compile(r'(?:\\.|"[^"]*"|[^;])+', re.S)


@dataclass(frozen=True)
class Words:
    text: str
    line: int


@dataclass(frozen=True)
class Reference:
    name: str
    line: int


@dataclass(frozen=True)
class Sequence:
    items: tuple[Expansion, ...]


@dataclass(frozen=True)
class Choice:
    alternatives: tuple[tuple[float, Expansion], ...]
    """Each with its probability."""


@dataclass(frozen=True)
class Repeat:
    item: Expansion
    may_skip: bool
    may_loop: bool


@dataclass(frozen=True)
class Tagged:
    item: Expansion
    tags: tuple[tuple[str, str | None], ...]
    """Names with their values. One with `None` takes the words that were said."""

    @property
    def is_optional(self) -> bool:
        return isinstance(self.item, Repeat) and self.item.may_skip


Expansion: TypeAlias = Words | Reference | Sequence | Choice | Repeat | Tagged


@dataclass(frozen=True)
class Rule:
    name: str
    public: bool
    expansion: Expansion
    line: int


def read_jsgf(path: Path) -> dict[str, Rule]:
    """The rules by name."""
    try:
        parser = Lark(_SYNTAX, parser="lalr", transformer=_Records(path))
        statements: Any = parser.parse(read_text(path))
    except (UnexpectedCharacters, UnexpectedToken) as error:
        found = error.char if isinstance(error, UnexpectedCharacters) else error.token.value
        raise VymovaError(
            f"{path}, line {error.line}",
            f"'{found}' is out of place" if found else "the grammar ends in mid-rule",
            "Write rules as 'public <name> = yes | no;', with paired brackets and a closing ';'",
        ) from None
    rules: dict[str, Rule] = {}
    for rule in statements:
        if (first := rules.setdefault(rule.name, rule)) is not rule:
            raise VymovaError(
                f"{path}, line {rule.line}",
                f"<{rule.name}> is already defined on line {first.line}",
                "Join the two with '|', or rename one",
            )
    return rules


@v_args(inline=True)
class _Records(Transformer[Token, Any]):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._own_prefixes: tuple[str, ...] = ()

    def start(self, _header: Token | None, *statements: Rule | None) -> list[Rule]:
        return [each for each in statements if each]

    def grammar_name(self, name: Token) -> None:
        self._own_prefixes = (f"{name}.", f"{name.rpartition('.')[2]}.")

    def import_line(self, name: Token) -> None:
        raise self._error(name, "imports are not supported", f"Copy the rules of {name} here")

    def rule(self, public: Token | None, name: Token, expansion: Expansion) -> Rule:
        return Rule(name[1:-1], public is not None, expansion, name.line or 0)

    def choice(self, *alternatives: tuple[Token | None, Expansion]) -> Expansion:
        typed = [weight for weight, _ in alternatives if weight]
        if typed and len(typed) < len(alternatives):
            raise self._error(
                typed[0], "only some alternatives have a weight", "Weight all of them, or none"
            )
        weights = [self._weight(each) for each in typed] or [1.0] * len(alternatives)
        if not 0 < (total := sum(weights)) < math.inf:
            raise self._error(typed[0], f"the weights add up to {total}", "Make one of them 1")
        if len(alternatives) == 1:
            return alternatives[0][1]
        pairs = zip(weights, alternatives, strict=True)
        return Choice(tuple((weight / total, item) for weight, (_, item) in pairs))

    def alternative(self, weight: Token | None, item: Expansion) -> tuple[Token | None, Expansion]:
        return weight, item

    def sequence(self, *items: Expansion) -> Expansion:
        return items[0] if len(items) == 1 else Sequence(items)

    def word(self, token: Token) -> Words:
        text = re.sub(r"\\(.)", r"\1", token[1:-1]) if token.type == "QUOTED" else str(token)
        return Words(text, token.line or 0)

    def reference(self, token: Token) -> Reference:
        name = token[1:-1]
        if name.startswith(self._own_prefixes):
            name = name.rpartition(".")[2]
        return Reference(name, token.line or 0)

    def optional(self, item: Expansion) -> Repeat:
        return Repeat(item, may_skip=True, may_loop=False)

    def any_number(self, item: Expansion) -> Repeat:
        return Repeat(item, may_skip=True, may_loop=True)

    def one_or_more(self, item: Expansion) -> Repeat:
        return Repeat(item, may_skip=False, may_loop=True)

    def tagged(self, item: Expansion, token: Token) -> Tagged:
        tags = tuple(filter(None, map(_tag, _TAG_PART.findall(token[1:-1]))))
        if isinstance(item, Tagged):
            return Tagged(item.item, item.tags + tags)
        return Tagged(item, tags)

    def _weight(self, token: Token) -> float:
        try:
            if (weight := float(token[1:-1].strip().rstrip("fF").replace(",", "."))) >= 0:
                return weight
        except ValueError:
            pass
        raise self._error(token, f"{token} is not a weight", "Write a number, such as /2.5/")

    def _error(self, token: Token, cause: str, fix: str) -> VymovaError:
        return VymovaError(f"{self._path}, line {token.line}", cause, fix)


def _tag(typed: str) -> tuple[str, str | None] | None:
    """`name`, `name=value` or `name:value`. It is only ever text."""
    name, *value = (
        re.sub(r"\\(.)", r"\1", _unquoted(" ".join(each.split())))
        for each in re.split("[=:]", unicodedata.normalize("NFC", typed), maxsplit=1)
    )
    return (name, value[0] if value else None) if name else None


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text
