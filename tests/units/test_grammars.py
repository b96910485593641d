"""Compiled grammars against the sentences that their rules spell out."""

import math
import random

import pytest

from vymova.errors import VymovaError
from vymova.language.grammar import read_grammar

LONGEST = 4


@pytest.fixture
def compiled(tmp_path):
    def sentences(text):
        (tmp_path / "g.jsgf").write_text(text, "utf-8")
        return accepted(read_grammar(tmp_path / "g.jsgf"))

    return sentences


def accepted(grammar):
    """Each sentence of up to `LONGEST` words, with the probability of its best path."""
    automaton, found, waiting = grammar.automaton, {}, {(0, ()): 1.0}
    for _ in range(LONGEST + 1):
        current, waiting = waiting, {}
        for (state, words), chance in current.items():
            keep_best(found, " ".join(words), chance * math.exp(automaton.final[state]))
            for arc in range(automaton.first_arc[state], automaton.first_arc[state + 1]):
                if word := automaton.words[arc]:
                    reached = automaton.targets[arc], (*words, grammar.words[word - 1].text)
                    keep_best(waiting, reached, chance * math.exp(automaton.weights[arc]))
    return found


def keep_best(table, key, chance):
    if chance > table.get(key, 0):
        table[key] = chance


def either(*weighted):
    result = {}
    for weight, language in weighted:
        for words, chance in language.items():
            keep_best(result, words, weight * chance)
    return result


def then(first, second):
    return either(
        *(
            (
                chance,
                {head + tail: own for tail, own in second.items() if len(head + tail) <= LONGEST},
            )
            for head, chance in first.items()
        )
    )


def random_expansion(rng, rules, depth):
    """Its text, and its sentences with their probabilities."""
    kind = rng.choice(["word", "rule"] if depth == 0 else ["pair", "pair", "|", "/", "[", "*", "+"])
    if kind == "word":
        word = rng.choice("abc")
        return word, {(word,): 1.0}
    if kind == "rule":
        name = rng.choice(sorted(rules))
        return f"<{name}>", rules[name]
    (left, first), (right, second) = (
        random_expansion(rng, rules, rng.randrange(depth)) for _ in range(2)
    )
    if kind == "pair":
        return f"({left} {right})", then(first, second)
    if kind == "|":
        return f"({left} | {right})", either((0.5, first), (0.5, second))
    if kind == "/":
        return f"(/3/ {left} | /1.0/ {right} | /0/ c)", either((0.75, first), (0.25, second))
    optional = either((1, first), (1, {(): 1.0}))
    if kind == "[":
        return f"[{left}]", optional
    repeated = first if kind == "+" else optional
    for _ in range(LONGEST):
        repeated = then(repeated, optional)
    return f"({left}){kind}", repeated


def test_random_grammars_hold_their_sentences_and_weights(compiled):
    for seed in range(60):
        rng, rules, lines = random.Random(seed), {"NULL": {(): 1.0}}, []
        for name in ("x", "y", "z"):
            text, rules[name] = random_expansion(rng, rules, 3)
            lines.append(f"{'' if name == 'x' else 'public'} <{name}> = {text};")
        expected = either((0.25, rules["y"]), (0.25, rules["z"]), (0.25, {("d",): 1}))
        found = compiled("\n".join([*lines, "public <d> = d;", "public <e> = e <VOID>;"]))
        assert found == pytest.approx({" ".join(k): v for k, v in expected.items()}), seed


def test_rules_may_end_in_themselves_or_each_other(compiled):
    found = compiled("public <s> = <a> z; <a> = x <b> | y; <b> = w <a> | v;")
    assert found == pytest.approx({"y z": 0.5, "x v z": 0.25, "x w y z": 0.125})


def test_headers_comments_tags_quotes_and_own_prefixes(compiled):
    found = compiled(
        "#JSGF V1.0 UTF-8 uk;\ngrammar home.lights;\n/** The\n rules; */\n"
        'public <go> = <lights.дія> {act;} "the Lamp"; // all\n'
        "<дія> = /1,5/ увімкни | /0.5f/\xa0public grammar;"
    )
    assert found == pytest.approx({"увімкни the Lamp": 0.75, "public grammar the Lamp": 0.25})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <s> = a\n <colur>;\n<colour> = red;", "line 2: .*no rule <colur>.*Use 'colour'"),
        ("\npublic <s> = a <s> b | c;", "line 2: <s> refers to itself"),
        ("public <s> = <t> a | b;\n<t> = <s>;", "line 2: <s> refers to itself"),
        ("public <s> = a;\n<s> = b;", "line 2: <s> is already defined on line 1"),
        ("public <s> = a;\n<t> = (b | c;", "line 2: ';' is out of place"),
        ("public <s> = a;\n<t> = b", "line 2: the grammar ends in mid-rule"),
        ("\npublic <s> = /2/ a | b;", "line 2: only some alternatives have a weight"),
        ("public <s> = /x/ a | /1/ b;", "line 1: /x/ is not a weight"),
        ("public <s> = /0/ a | /0/ b;", "line 1: the weights add up to 0"),
        ("import <other.*>;", "line 1: imports are not supported"),
        ("<s> = a;", "no rule is public"),
        ("", "no rule is public"),
        ("public <s> = a <s>;", "allow no sentence"),
        (f"public <s> = {'[' * 2000}a{']' * 2000};", "line 1: <s> is nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_rule_and_the_line(compiled, text, message):
    with pytest.raises(VymovaError, match=rf"g\.jsgf.*{message}"):
        compiled(text)
