"""A JSGF grammar compiled to a word automaton."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vymova.errors import VymovaError, suggest
from vymova.formats.jsgf import (
    Choice,
    Expansion,
    Reference,
    Repeat,
    Sequence,
    Tagged,
    Words,
    read_jsgf,
)
from vymova.language.meanings import END, START, Parser
from vymova.language.spelling import key, marked, tokens
from vymova.language.word_automaton import WordAutomaton, word_automaton

DEEPEST_NESTING = 200
MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Grammar:
    automaton: WordAutomaton
    words: tuple[Words, ...]
    """The words from 1 on, each with the line where it first stands."""
    parser: Parser


def read_grammar(path: Path) -> Grammar:
    """All the public rules, as equally likely alternatives."""
    return _Compiler(path).compile()


class _Compiler:
    """Lays each expansion between two states, then removes the arcs that carry no word.

    No expansion adds an arc into its start or out of its end, so alternatives can share both.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rules = read_jsgf(path)
        self._numbers: dict[str, int] = {}
        self._words: list[Words] = []
        self._parser = Parser()
        self._spoken, self._empty = self._parser.spoken, self._parser.empty
        self._open_rules: dict[str, tuple[int, int]] = {}
        self._steps = 0

    def compile(self) -> Grammar:
        public = [rule for rule in self._rules.values() if rule.public]
        if not public:
            raise VymovaError(
                self._path, "no rule is public", "Put 'public' before the rule for a whole sentence"
            )
        for rule in public:
            entry = self._entry(START, -math.log(len(public)))
            self._parser.intents[entry] = rule.name
            self._lay(Reference(rule.name, rule.line), entry, END, 0.0, 0)
        return Grammar(self._without_empty_arcs(), tuple(self._words), self._parser)

    def _lay(self, item: Expansion, start: int, end: int, weight: float, depth: int) -> None:
        self._count_step()
        if depth > DEEPEST_NESTING:
            name = next(reversed(self._open_rules))
            raise VymovaError(
                f"{self._path}, line {self._rules[name].line}",
                f"<{name}> is nested more than {DEEPEST_NESTING} deep",
                "Flatten the brackets or the chain of rules",
            )
        match item:
            case Words(text, line):
                words = [self._number(Words(token, line)) for token in tokens(text)]
                for index, source, target in self._chain(start, end, len(words)):
                    self._spoken[source].append((words[index], target, 0.0 if index else weight))
                if not words:
                    self._empty[start].append((end, weight))
            case Sequence(items):
                for index, source, target in self._chain(start, end, len(items)):
                    self._lay(items[index], source, target, 0.0 if index else weight, depth + 1)
            case Choice(alternatives):
                for chance, each in alternatives:
                    if chance > 0:
                        self._lay(each, start, end, weight + math.log(chance), depth + 1)
            case Repeat(inner, may_skip, may_loop):
                if may_skip:
                    self._empty[start].append((end, weight))
                if may_loop:
                    before, after = self._state(), self._state()
                    self._empty[start].append((before, weight))
                    self._empty[after] += [(before, 0.0), (end, 0.0)]
                    start, end, weight = before, after, 0.0
                self._lay(inner, start, end, weight, depth + 1)
            case Tagged(inner):
                entry = self._entry(start, weight)
                self._parser.tags[entry] = item, end
                self._lay(inner, entry, end, 0.0, depth)
            case Reference("NULL"):
                self._empty[start].append((end, weight))
            case Reference("VOID"):
                pass
            case Reference():
                self._lay_rule(item, start, end, weight, depth)

    def _lay_rule(self, item: Reference, start: int, end: int, weight: float, depth: int) -> None:
        name, where = item.name, f"{self._path}, line {item.line}"
        if name not in self._rules:
            raise VymovaError(
                where, f"there is no rule <{name}>", f"Define it. {suggest(name, self._rules)}"
            )
        if name in self._open_rules:
            entry, own_end = self._open_rules[name]
            if end != own_end:
                raise VymovaError(
                    where,
                    f"<{name}> refers to itself with more to follow",
                    "Let a rule refer to itself only at its end, or repeat with '+' or '*'",
                )
            self._empty[start].append((entry, weight))
            return
        entry = self._entry(start, weight)
        self._open_rules[name] = entry, end
        self._lay(self._rules[name].expansion, entry, end, 0.0, depth + 1)
        del self._open_rules[name]

    def _without_empty_arcs(self) -> WordAutomaton:
        kept, numbers = [START], {START: 0}
        arcs: dict[tuple[int, int, int], float] = {}
        final = []
        for source, state in enumerate(kept):  # grows as new states are reached
            costs = self._reached_without_words(state)
            final.append(-costs.get(END, math.inf))
            for reached, cost in costs.items():
                for word, target, weight in self._spoken[reached]:
                    self._count_step()
                    if target not in numbers:
                        numbers[target] = len(kept)
                        kept.append(target)
                    arc = source, word, numbers[target]
                    arcs[arc] = max(weight - cost, arcs.get(arc, -math.inf))
        useful = _states_that_can_end(list(arcs), final)
        arcs = {arc: weight for arc, weight in arcs.items() if arc[2] in useful}
        if not arcs:
            raise VymovaError(
                self._path, "the public rules allow no sentence", "Give each a way to end in words"
            )
        sources, words, targets = zip(*arcs, strict=True)
        return word_automaton(sources, words, targets, list(arcs.values()), final)

    def _reached_without_words(self, state: int) -> dict[int, float]:
        costs: dict[int, float] = {}
        waiting = [(0.0, state)]
        while waiting:
            cost, reached = heapq.heappop(waiting)
            if reached not in costs:
                self._count_step()
                costs[reached] = cost
                for target, weight in self._empty[reached]:
                    heapq.heappush(waiting, (cost - weight, target))
        return costs

    def _chain(self, start: int, end: int, length: int) -> Iterator[tuple[int, int, int]]:
        for index in range(length):
            target = end if index == length - 1 else self._state()
            yield index, start, target
            start = target

    def _entry(self, start: int, weight: float) -> int:
        entry = self._state()
        self._empty[start].append((entry, weight))
        return entry

    def _state(self) -> int:
        self._spoken.append([])
        self._empty.append([])
        return len(self._empty) - 1

    def _number(self, word: Words) -> int:
        number = self._numbers.setdefault(marked(word.text), len(self._words) + 1)
        if number > len(self._words):
            self._words.append(word)
            self._parser.keys.append(key(word.text))
        return number

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise VymovaError(
                self._path,
                f"its rules expand to more than {MOST_STEPS:,} parts",
                "Use long lists in fewer places, or repeat them with '+'",
            )


def _states_that_can_end(arcs: list[tuple[int, int, int]], final: list[float]) -> set[int]:
    before: list[list[int]] = [[] for _ in final]
    for source, _, target in arcs:
        before[target].append(source)
    waiting = [state for state, weight in enumerate(final) if weight > -math.inf]
    useful = set(waiting)
    while waiting:
        fresh = set(before[waiting.pop()]) - useful
        useful |= fresh
        waiting += fresh
    return useful
