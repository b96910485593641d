"""The language packs' rules against others' transcriptions, and the time that they take.

Ukrainian is scored on uk-wikipron's words that uk-lexicon has, with its stress. Where either gives
several pronunciations, the closest pair counts. The rules were developed on the words whose CRC-32
is even, in lower case and UTF-8.

Russian is scored on the automatic labels of Debian's festvox-ru, with the stress of its prompts or
else of its dictionary. Sentences with a longer word that has neither are left out. The labels have
assimilation between words, which a pack lacks. The rules were developed on the first half.
"""

import functools
import lzma
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks import tables
from benchmarks.bench import Bench, BenchmarkError
from benchmarks.scoring import SEED, Score, interval
from vymova.language.pack import Language, find_language
from vymova.language.rows import rows_of_lines

MARK = "\u0301"
FESTVOX = Path("/usr/share/festival/voices/russian/msu_ru_nsh_clunits")
SPELLED_WORDS = 20_000

Phones = Sequence[str]
Pair = tuple[str, Phones, Phones]
"""A text, its reference phones and ours, both after mapping."""


def _mapping(pairs: str) -> dict[str, str]:
    return dict(pair.split(">") for pair in pairs.split())


# Wiktionary writes unstressed е and и alike, and does not tell stressed о and і from unstressed.
# Its ʲ is our ', and a long consonant is two phones. Other symbols stand for themselves.
UK_OURS = _mapping("y>e o1>o i1>i")
UK_THEIRS = _mapping(
    "a>a1 ɐ>a ɛ>e1 ɪ>y1 ɔ>o u>u1 ʊ>u i̯>j ʋ>v u̯>w ʍ>w ɫ>l ɦ>h ɡ>g ʃ>sh ʒ>zh t͡ʃ>ch d͡ʒ>dzh t͡s>ts d͡z>dz"
)
# The labels' most reduced vowels stand for several of ours: `ay` for a and y, `ae` for i and e.
# A doubled vowel is stressed there, and a doubled consonant is soft.
RU_OURS = _mapping("y>a e>i")
RU_THEIRS = _mapping("ay>a y>a ae>i e>i ur>u c>ts sch>sh' h>x hh>x'")


def run(bench: Bench) -> list[str]:
    forms = _lines(bench.data / "uk-lexicon" / "forms.txt.xz")
    scores, notes = {}, []
    halves: tuple[list[Pair], list[Pair]] = [], []
    for pair in ukrainian_pairs(forms, _lines(bench.data / "uk-wikipron/ukr_cyrl_narrow.tsv.xz")):
        halves[zlib.crc32(pair[0].encode()) % 2].append(pair)
    scores["Ukrainian words, held out (target: at most 3%)"] = halves[1]
    scores["Ukrainian words, development"] = halves[0]
    places = [bench.data / "festvox-ru", FESTVOX]
    if voice := next((each for each in places if each.is_dir()), None):
        sentences = list(russian_pairs(voice))
        scores["Russian sentences, held out"] = [pair for late, pair in sentences if late]
        scores["Russian sentences, development"] = [pair for late, pair in sentences if not late]
    else:
        notes.append(f"Russian is left out: festvox-ru is in neither {places[0]} nor {FESTVOX}.")
    header = ["Rules", "Items", "Phones", "Phone error (95% interval)", "Items with an error"]
    errors = tables.table(header, ([name, *_cells(pairs)] for name, pairs in scores.items()))
    return [errors, *notes, _whole_lexicon(find_language("uk"), forms)]


def ukrainian_pairs(forms: Iterable[str], entries: Iterable[str]) -> Iterator[Pair]:
    language = find_language("uk")
    references, stressed = defaultdict(list), defaultdict(list)
    for word, phones in (entry.split("\t") for entry in entries):
        references[word].append([each for ipa in phones.split() for each in _from_ipa(ipa)])
    for form in forms:
        if (word := form.replace(MARK, "")) in references:
            stressed[word].append(form)
    for word, marked in stressed.items():
        ours = [_mapped(phones, UK_OURS) for form in marked for phones in language.pronounce(form)]
        pairs = [(word, theirs, each) for theirs in references[word] for each in ours or [[]]]
        yield min(pairs, key=lambda pair: Levenshtein.distance(*pair[1:]))


def russian_pairs(voice: Path) -> Iterator[tuple[bool, Pair]]:
    """Each sentence, and whether it is in the second half."""
    language = find_language("ru")
    dictionary = (voice / "dict" / "msu_ru_nsh_dict.scm").read_text("utf-8")
    entries = re.findall(r'\("(\S+)" \S+ \((\d+)\)( fix_yo)?', dictionary)
    stresses = {word: (int(syllable), bool(yo)) for word, syllable, yo in reversed(entries)}
    prompts = re.findall(r'\( (\S+) "(.*)" \)', (voice / "etc/txt.done.data").read_text("utf-8"))
    for number, (name, text) in enumerate(prompts):
        words = re.findall(r"[\w+]+(?:-[\w+]+)*", text.lower())
        spoken = [_russian_word(language, word, stresses) for word in words]
        if None not in spoken:
            labels = (voice / "lab" / f"{name}.lab").read_text("utf-8").split()[3::3]
            theirs = [_from_festvox(label) for label in labels if label != "pau"]
            ours = _mapped((phone for word in spoken for phone in word or ()), RU_OURS)
            yield 2 * number >= len(prompts), (text, theirs, ours)


def _russian_word(
    language: Language, word: str, stresses: Mapping[str, tuple[int, bool]]
) -> Phones | None:
    vowels = [found.start() for found in re.finditer("[аеёиоуыэюя]", word)]
    if "+" in word:
        word = re.sub(r"\+(.)", rf"\1{MARK}", word)
    elif word in stresses and stresses[word][0] <= len(vowels):
        syllable, is_yo = stresses[word]
        if syllable == 0:
            return language.pronounce(word)[-1]
        at = vowels[syllable - 1]
        word = word[:at] + ("ё" if is_yo else word[at]) + MARK + word[at + 1 :]
    elif len(vowels) > 1 and "ё" not in word:
        return None
    return next(iter(language.pronounce(word)), None)


@functools.cache
def _from_ipa(symbol: str) -> Phones:
    base = symbol.rstrip("ʲː")
    return [UK_THEIRS.get(base, base) + "'" * ("ʲ" in symbol)] * (1 + ("ː" in symbol))


def _from_festvox(label: str) -> str:
    if label not in RU_THEIRS and label == label[0] * 2:
        return label[0] + ("1" if label[0] in "aeiouy" else "'")
    return RU_THEIRS.get(label, label)


def _mapped(phones: Iterable[str], mapping: Mapping[str, str]) -> Phones:
    return [mapping.get(phone, phone) for phone in phones]


def phone_errors(pairs: Sequence[Pair]) -> Score:
    errors = [Levenshtein.distance(theirs, ours) for _, theirs, ours in pairs]
    return Score(np.array(errors), np.array([len(theirs) for _, theirs, _ in pairs]))


def _cells(pairs: Sequence[Pair]) -> list[str]:
    found = phone_errors(pairs)
    # The bootstrap draws 500 groups of items, since drawing single ones would take gigabytes.
    groups = np.arange(len(pairs)) % 500
    low, high = interval(Score(np.bincount(groups, found.errors), np.bincount(groups, found.words)))
    error = f"{found.percent:.2f}% ({low:.2f}–{high:.2f})"
    return [f"{len(pairs):,}", f"{found.words.sum():,}", error, f"{np.mean(found.errors > 0):.1%}"]


def _whole_lexicon(language: Language, forms: Sequence[str]) -> str:
    language.pronounce_all(*rows_of_lines("\n".join(forms[:100]) + "\n"))  # loads the kernel
    words, alphabet = rows_of_lines("\n".join(forms) + "\n")
    start = time.process_time()
    owners, phones = language.pronounce_all(words, alphabet)
    seconds = time.process_time() - start
    same = [
        language.spell([language.phones[each] for each in phones.row(number)])
        == forms[owners[number]].replace(MARK, "")
        for number in np.random.default_rng(SEED).integers(phones.size, size=SPELLED_WORDS)
    ]
    return tables.table(
        ["Ukrainian forms", "Pronunciations", "CPU seconds", "Spelled back exactly, in a sample"],
        [[f"{words.size:,}", f"{phones.size:,}", f"{seconds:.1f}", f"{np.mean(same):.1%}"]],
    )


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise BenchmarkError(f"{path} is missing")
    return lzma.decompress(path.read_bytes()).decode().lower().splitlines()
