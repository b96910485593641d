"""Packs against textbook pronunciations, and the rule engine against regular expressions."""

import lzma
import os
import random
import re
import subprocess
import sys
import unicodedata
import zlib
from pathlib import Path

import pytest

from vymova.errors import VymovaError
from vymova.language import pronouncing
from vymova.language.pack import find_language, parse_language
from vymova.language.relatives import nearest_phone
from vymova.language.rows import rows_of_lines

ROOT = Path(__file__).parents[2]
UK, RU = find_language("uk"), find_language("ru")
EXAMPLE, EXAMPLE_USE = re.findall(
    r"```\w*\n(.*?)```", (ROOT / "docs/languages.md").read_text("utf-8"), re.DOTALL
)


def said(language, word):
    return [" ".join(phones) for phones in language.pronounce(word)]


def all_said(language, words):
    owners, rows = language.pronounce_all(*rows_of_lines("".join(f"{word}\n" for word in words)))
    assert owners.tolist() == sorted(owners)
    found = [[] for _ in words]
    for number, owner in enumerate(owners):
        found[owner].append(" ".join(language.phones[each] for each in rows.row(number)))
    return found


@pytest.mark.parametrize(
    ("word", "phones"),
    {
        "я́блуко": "j a1 b l u k o",
        "м'я́со": "m j a1 s o",
        "лю́ди": "l' u1 d y",
        "краї́на": "k r a j i1 n a",
        "мільйо́н": "m' i l' j o1 n",
        "цього́": "ts' o h o1",
        "джерело́": "dzh e r e l o1",
        "піджи́лки": "p' i dzh zh y1 l k y",
        "ща́стя": "sh ch a1 s' t' a",
        "життя́": "zh y t' t' a1",
        "обли́ччя": "o b l y1 ch' ch' a",
        "боротьба́": "b o r o d' b a1",
        "вокза́л": "w o g z a1 l",
        "ка́зка": "k a1 z k a",
        "ні́гті": "n' i1 x t' i",
        "зши́ти": "sh sh y1 t y",
        "сміє́ться": "s' m' i j e1 ts' ts' a",
        "смі́єшся": "s' m' i1 j e s' s' a",
        "дочці́": "d o ts' ts' i1",
        "шістна́дцять": "sh' i s n a1 dz' ts' a t'",
        "студе́нтський": "s t u d e1 n' s' k y j",
        "пішо́в": "p' i sh o1 w",
        "пі́в-я́блука": "p' i1 w j a1 b l u k a",
    }.items(),
)
def test_ukrainian(word, phones):
    assert said(UK, word) == [phones]


@pytest.mark.parametrize(
    ("word", "phones"),
    {
        "молоко́": "m a l a k o1",
        "пята́к": "p' i t a1 k",
        "ёлка": "j o1 l k a",
        "трёхме́стный": "t r' o1 x m' e1 s n y j",
        "мо́зг": "m o1 s k",
        "сде́лать": "z' d' e1 l a t'",
        "сво́й": "s v o1 j",
        "ру́сского": "r u1 s k a v a",
        "мно́го": "m n o1 g a",
        "счёт": "sh' o1 t",
        "жи́ть": "zh y1 t'",
        "объе́кт": "a b j e1 k t",
        "учи́ться": "u ch i1 ts a",
    }.items(),
)
def test_russian(word, phones):
    assert said(RU, word) == [phones]


def test_where_the_stress_may_fall():
    assert said(UK, "по́ми́лка") == ["p o1 m y l k a", "p o m y1 l k a"]
    assert said(UK, "мама") == ["m a1 m a", "m a m a1"]
    assert said(UK, "на") == ["n a1", "n a"]
    assert said(UK, "на́") == ["n a1"]
    assert said(UK, "з") == ["z"]
    assert said(UK, "по-мо́му") == ["p o1 m o1 m u", "p o m o1 m u"]
    assert said(UK, "\u0301н\u0301а") == said(UK, "на")
    assert len(set(said(UK, "ма" * 30))) == len(set(said(UK, "-".join(["мама"] * 40)))) == 16


@pytest.mark.parametrize("word", ["", "-", "ь", "мамы", "при нас", "на1", "#"])
def test_foreign_and_silent_words_have_no_pronunciation(word):
    assert UK.pronounce(word) == ()


def test_many_words_at_once_equal_each_alone(monkeypatch):
    monkeypatch.setattr(pronouncing, "_BLOCK", 7)
    draw = random.Random(0)
    signs = UK.alphabet + "-\u0301\u0301z"
    words = ["".join(draw.choices(signs, k=draw.randrange(12))) for _ in range(400)] + ["ща" * 99]
    assert all_said(UK, words) == [said(UK, word) for word in words]
    assert all_said(UK, []) == []


def test_one_word_needs_no_compiler():
    code = "from vymova.language.pack import *; import sys; find_language('uk').pronounce('мама')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


def random_rule(draw, symbols="abcd"):
    """Its line in a pack, and a function that says what it writes at a place in a text."""

    def context():
        sets = ["".join(draw.sample(symbols + "#", draw.randint(1, 3))) for _ in range(3)]
        return [(each, draw.choice(["", "", "*"])) for each in sets[: draw.randrange(4)]]

    def written(items):
        return " ".join(f"{{{' '.join(each)}}}{star}" for each, star in items)

    def pattern(items):
        return "".join(f"[{each}]{star}" for each, star in items)

    old, new = "".join(draw.sample(symbols, 2)), "".join(draw.choices(symbols, k=2))
    tail, added = draw.choice(["", "", *symbols]), draw.choice(["", "", *symbols])
    left, right, drops = context(), context(), draw.random() < 0.2
    output = "0" if drops else f"{{{' '.join(new)}}} {added}"

    def apply(text, at):
        before = re.search(pattern(left) + "$", text[:at])
        if before and re.match(f"[{old}]{tail}{pattern(right)}", text[at:]):
            return "" if drops else new[old.index(text[at])] + added, 1 + len(tail)
        return None

    return f"{{{' '.join(old)}}} {tail} -> {output} / {written(left)} _ {written(right)}", apply


def one_pass(rules, word):
    text, at, result = f"#{word}#", 1, ""
    while at <= len(word):
        written, width = next(filter(None, (rule(text, at) for rule in rules)), (text[at], 1))
        result, at = result + written, at + width
    return result


def plain_pack(letter_rules=(), phone_rules=()):
    lines = ["[language]", "name = x", "[alphabet]", "letters = a b c d", "[phones]"]
    lines += ["phones = a b c d", "vowel = a", "[letters to phones]", *letter_rules]
    lines += ["{a b c d} -> {a b c d}", "[phones to phones]", *phone_rules]
    return parse_language("\n".join(lines), "plain.pack")


@pytest.mark.parametrize("seed", range(40))
def test_random_rules_act_as_regular_expressions_do(seed):
    draw = random.Random(seed)
    letter_rules, phone_rules = ([random_rule(draw) for _ in range(4)] for _ in range(2))
    letter_rules = [rule for rule in letter_rules if not rule[0].endswith("/  _ ")]
    idle = ["d -> d / d d d _"] * draw.choice([0, 60])  # so that later rules share trigger bits
    language = plain_pack([a for a, _ in letter_rules], idle + [a for a, _ in phone_rules])
    words = ["".join(draw.choices("abcd", k=draw.randint(1, 8))) for _ in range(60)]
    for word, found in zip(words, all_said(language, words), strict=True):
        expected = one_pass([rule for _, rule in letter_rules], word)
        for _, rule in phone_rules:
            expected = one_pass([rule], expected)
        assert found == ([" ".join(expected)] if expected else []) == said(language, word)


def test_a_pack_with_only_the_needed_sections():
    language = plain_pack()
    assert said(language, "ba\u0301-da") == ["b a d a"]
    assert language.unstressed == {}
    assert language.spell(["b", "a"]) == "ba"
    assert language.syllables("abca") == [("a",), ("b", "c", "a")]


@pytest.mark.parametrize("count", [1, 20])
def test_rules_that_run_away_are_refused(count):
    with pytest.raises(VymovaError, match=r"plain\.pack: .*'ab'"):
        all_said(plain_pack(phone_rules=["a -> a a"] * 40), ["ab"] * count)


def test_spelling_back():
    for word in "м'я́со краї́на ща́стя життя́ сміє́ться цього́ мільйо́н дзвіно́к пі́сня бі́льше".split():  # noqa: SIM905
        assert UK.spell(UK.pronounce(word)[0]) == word.replace("\u0301", "")
    for word in ["ёлка", "судья́", "жи́знь", "ко́шка"]:
        assert RU.spell(RU.pronounce(word)[0]) == word.replace("\u0301", "")
    with pytest.raises(VymovaError, match="no phone 'q'"):
        UK.spell(["q"])


@pytest.mark.parametrize(
    "parts", ["s e|s t r a1", "ch a1 j|k a", "k a1 z|k a", "h o1 r|l o", "a|u1 l", "z", ""]
)
def test_syllables(parts):
    expected = [tuple(each.split()) for each in parts.split("|") if each]
    assert UK.syllables(parts.replace("|", " ").split()) == expected


@pytest.mark.parametrize("language", [UK, RU])
def test_every_phone_has_all_others_as_relatives(language):
    for phone in language.phones:
        assert sorted([phone, *language.relatives(phone)]) == sorted(language.phones)
    assert language.relatives("u1")[0] == "u"
    assert language.relatives("m'")[:3] in (["m", "n'", "n"], ["m", "n", "n'"])


def test_the_documented_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.pack").write_text(EXAMPLE, "utf-8")
    exec(EXAMPLE_USE, {})


def test_codes():
    assert find_language("UK") == UK != RU
    for wrong in ["ua", "", ".", "x" * 5000]:
        with pytest.raises(VymovaError, match="'ru', 'uk'"):
            find_language(wrong)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pack_as_a_word_processor_saves_it(tmp_path, encoding):
    text = UK.source.replace("'", "’").replace("->", "→").replace(" ", "\u00a0")
    path = tmp_path / "uk.txt"
    path.write_bytes(unicodedata.normalize("NFD", text).replace("\n", "\r\n").encode(encoding))
    assert said(find_language(path), "під'ї́хати-й") == said(UK, "під'ї́хати-й") != []


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("[language]", "language", "in no section"),
        ("[stress]", "[stres]", "Use 'stress'"),
        ("[syllables]", "[phones]", "comes twice"),
        ("name = Example", "title = Example", "has no 'title'"),
        ("front = e i", "front e i", "name = ..."),
        ("front = e i", "# front vowels", "comment with ';'"),
        ("front = e i", "front = e y", "'y' is not one of the pack's letters"),
        ("voiced = b d g", "vowel = a", "given twice"),
        ("letters = a e i o b", "letters = ch a e i o b", "not a single character"),
        ("phones = a", "phones = a a", "listed twice"),
        ("phones = a", "phones = _ a", "sign of the rules"),
        ("\nstressed = a1", "\nstressed =", "3 stressed phones"),
        ("s h -> sh", "sh -> sh", "'s h'"),
        ("s h -> sh", "s h > sh", "not a rule"),
        ("s h -> sh", "s h ->", "not a rule"),
        ("s h -> sh", "s h* -> sh", "item of a context"),
        ("s h -> sh", "s h -> sh # as in ship", "';' to start a comment"),
        ("s h -> sh", "s h -> <voiced>", "none before it"),
        ("s h -> sh", "{s h} -> <voiced>", "2 letters cannot pair off with 3 phones"),
        ("s h -> sh", "s " * 30 + "-> sh", "30 or more"),
        ("h -> 0", "c -> 0 / _ h", "can never apply"),
        ("_ <front>", "_ <frnt>", "Use 'front'"),
        ("_ <front>", "_ front", "Write <front>"),
        ("_ <front>", "<front>", "no '_'"),
        ("_ {b p}", "_ {b p", "never closed"),
        ("_ {b p}", "_ {}", "at least one member"),
        ("s} . {", "s} {", "no boundary"),
    ],
)
def test_a_malformed_line_is_named(good, bad, message):
    line = EXAMPLE[: EXAMPLE.index(good) + 1].count("\n") + 1
    with pytest.raises(VymovaError, match=rf"^my\.pack, line {line}: .*{re.escape(message)}"):
        parse_language(EXAMPLE.replace(good, bad, 1), "my.pack")


def test_what_a_pack_lacks_is_named():
    with pytest.raises(VymovaError, match=r"line 19: no rule always applies to 'c'"):
        parse_language(EXAMPLE.replace("c -> k", ""), "my.pack")
    with pytest.raises(VymovaError, match=r"no \[language\] section"):
        parse_language("", "my.pack")
    with pytest.raises(VymovaError, match="2,000 lines"):
        parse_language("word\n" * 100_000, "my.pack")


def test_a_damaged_pack_works_or_is_refused():
    draw, tokens = random.Random(0), re.findall(r"\S+|\n", EXAMPLE)
    for _ in range(500):
        damaged = list(tokens)
        damaged[draw.randrange(len(tokens))] = draw.choice([*tokens, "", "<", "{", "}", "*", "á"])
        try:
            language = parse_language(" ".join(damaged), "my.pack")
        except VymovaError as error:
            assert str(error).startswith("my.pack")
            continue
        for phones in language.pronounce("shácin-bod"):
            assert sum(language.syllables(phones), ()) == phones


@pytest.mark.parametrize(
    ("phone", "known", "nearest"),
    [
        ("ZH", "AA1 SH T M", "SH"),
        ("OY2", "AO1 OY0 OY1 Y", "OY0"),
        ("UH1", "UW0 UW1 IY1 W", "UW1"),
        ("y", "aa iy uw t", "iy"),
        ("y", "a i j t", "i"),
        ("ng", "g n k aa", "n"),
        ("tʲː", "t tʲ d s", "tʲ"),
        ("d͡ʒ", "tʃ b a", "tʃ"),
        ("ã", "n o a", "a"),
        ("ç", "k ʃ a", "ʃ"),
        ("g", "k m sil", "k"),
        ("θ", "F K AA", "F"),
        ("sil", "s i l", None),
        ("ж", "a b", None),
        ("a", "ж ш", None),
        ("", "a", None),
    ],
)
def test_the_nearest_phone_with_no_pack(phone, known, nearest):
    assert nearest_phone(phone, known.split()) == nearest


def test_ukrainian_against_wiktionary(monkeypatch):
    data = Path(os.environ.get("VYMOVA_DATA", ""))
    files = data / "uk-lexicon/forms.txt.xz", data / "uk-wikipron/ukr_cyrl_narrow.tsv.xz"
    if not all(each.is_file() for each in files):
        pytest.skip("VYMOVA_DATA has no uk-lexicon and uk-wikipron")
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.jobs.rules import phone_errors, ukrainian_pairs

    with lzma.open(files[0], "rt", encoding="utf-8") as forms:
        entries = lzma.decompress(files[1].read_bytes()).decode().lower().splitlines()
        sample = [each for each in entries if zlib.crc32(each.split("\t")[0].encode()) % 16 == 0]
        pairs = list(ukrainian_pairs(map(str.strip, forms), sample))
    assert len(pairs) > 1000
    assert phone_errors(pairs).percent < 1.5
