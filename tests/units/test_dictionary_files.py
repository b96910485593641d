"""Dictionaries and word lists in the layouts that other tools and spreadsheets write."""

import random

import pytest

from vymova.errors import VymovaError
from vymova.formats.dictionary import read_dictionary

PLAIN = [("read", "R IY1 D", 1.0), ("read", "R EH1 D", 1.0), ("a", "AH0", 1.0)]
WEIGHTED = [("read", "R IY1 D", 1.0), ("read", "R EH1 D", 0.25), ("a", "AH0", 0.5)]


@pytest.fixture
def columns(tmp_path):
    def dictionary(text):
        (tmp_path / "words.dict").write_text(text, "utf-8")
        return read_dictionary(tmp_path / "words.dict")

    return dictionary


@pytest.fixture
def read(columns):
    def entries(text):
        found = columns(text)
        if found.phones is None:
            return [(word, "", 1.0) for word in found.words]
        return list(zip(found.words, found.phones, found.probabilities, strict=True))

    return entries


PLAIN_LAYOUTS = {
    "CMU": ";;; 0.7b, a; b\nread  R IY1 D\nread(2)  R EH1 D # past\na  AH0\n",
    "Kaldi": "read R IY1 D\n\nread R EH1 D\na AH0",
    "HTK": "read [read] R IY1 D\nread  []  R EH1 D\n\\a  AH0\n",
    "MFA": "read\tR IY1 D\nread\tR EH1 D\na\tAH0\n",
    "mixed": "read\tR IY1 D\nread R\xa0EH1 D \n  a\t\tAH0\t\n",
    "a phone per cell": "read\tR\tIY1\tD\nread\tR\tEH1\tD\na\tAH0\t\t\n",
    "headed": "Word\tPronunciation\nread\tR IY1 D\n\t\nread\tR EH1 D\na\tAH0\n",
    "title, more columns": "Verbs\nipa,id,word\nR IY1 D,1,read\nR EH1 D,2,read\nAH0,3,a\n",
    "commas": "word,phones\nread,R IY1 D\nread, R EH1 D\n,\na,AH0\n",
    "semicolons": "read;R IY1 D;\nread;R EH1 D;\n;;\na;AH0;\n",
    "quoted": '"read"\t"R IY1 D"\n"read"\t"R EH1 D"\n"a"\t"AH0"\n',
}
WEIGHTED_LAYOUTS = {
    "Kaldi": "read 1 R IY1 D\nread 0.25 R EH1 D\na 5e-1 AH0\n",
    "HTK": "read [read] 1.0 R IY1 D\nread [read] .25 R EH1 D\na 0.5 AH0\n",
    "MFA": "read\t1\t0.1\t1.2\t0.9\tR IY1 D\nread\t0.25\t0.1\t1\t1\tR EH1 D\na\t0.5\tAH0\n",
    "some": "read\tR IY1 D\nread\t0.25\tR EH1 D\na\t0.5\tAH0\n",
    "semicolons": "word;probability;ipa\nread;1;R IY1 D\nread;0,25;R EH1 D\na;0,5;AH0\n",
    "quoted commas": '"read","1","R IY1 D"\n"read","0,25","R EH1 D"\n"a","0,5","AH0"\n',
}


@pytest.mark.parametrize("layout", PLAIN_LAYOUTS)
def test_layouts_without_probabilities(read, layout):
    assert read(PLAIN_LAYOUTS[layout]) == PLAIN


@pytest.mark.parametrize("layout", WEIGHTED_LAYOUTS)
def test_layouts_with_probabilities(read, layout):
    assert read(WEIGHTED_LAYOUTS[layout]) == WEIGHTED


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_digits_and_symbols_stay_phones(read, gap):
    entries = [
        ("œuf", "9 f"),
        ("ы", "1"),
        ("ыы", "1 1"),
        ("ra", "4 @"),
        ("at", '"{ t'),
        ("a", '"a'),
    ]
    entries += [(",comma", "k A m @"), ('"quote', "k w o t")]
    text = "".join(f"{word}{gap}{phones}\n" for word, phones in entries)
    assert read(text) == [(*each, 1.0) for each in entries]


@pytest.mark.parametrize(
    "text",
    [
        "так\nні\n",
        "# answers\n так \n\nні",
        "так,\nні,\n",
        '"так"\n"ні"\n',
        "так 2500\nні 7\n",
        "word,count\nтак,2500\nні,7\n",
    ],
)
def test_word_lists(read, text):
    assert read(text) == [("так", "", 1.0), ("ні", "", 1.0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n;;; nothing\n", "it has no words"),
        ("a AH0\n\nthe\n", "line 3: 'the' has no phones"),
        ("a AH0\nthe 0.5\n", "line 2: 'the' has no phones"),
        ("a 0.5 AH0\nthe 2.5 DH AH0\n", r"line 2: '2\.5' is not a probability"),
        ("a\tn/a\tAH0\nb\t0.5\tB\nc\t0.5\tS\n", "line 1: 'n/a' is not a probability"),
        ("My words\t\na\tAH0\nb\tB\n", "line 1: 'My words' is not one word"),
        ("a\tAH0\nb\tB\nnew york\tN UW Y\n", "line 3: 'new york' is not one word"),
        ("yes, no, maybe\n", "line 1: .*one word on each line"),
        ("cat\ndog\nbird B ER1 D\n", "line 1: 'cat' has no phones.*such as line 3"),
        ("кіт\nпес\nмама м а м а\n", "line 1: 'кіт' has no phones"),
        ("CAT\nDOG\nTHE DH AH\n", "line 1: 'CAT' has no phones"),
        ("так 25\nні 7\nможе\n", "line 3: 'може' has no count"),
        ("так 25\nні 7\nможе -3\n", "line 3: 'може -3' has no count"),
        ("так 2.5\nні 7\nможе 1e999\n", "line 3: .* has no count"),
        ("a\n" + "b" * 101, "line 2: .* over 100 characters"),
        ("a AH0\nb" + " B" * 201, "line 2: 'b' has over 200 phones"),
    ],
)
def test_refusals_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(VymovaError, match=rf"words\.dict.*{message}"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "так 2500\nні 7\nпри Глюках 3\n",
        "   2500 так\n      7 ні\n      3 при Глюках\n     12 \n",
        "Count\tWord\n2500\tтак\n7\tні\n3\tпри Глюках\n",
        "sep=;\nword;tag;freq\nтак;part;2500\nні;part;7\nпри Глюках;;3\n",
        "count word\n2500 так\n7 ні\n3 при Глюках\n",
        "так,2500\nні,7\nпри Глюках,3\n",
        "так\t2,500\nні\t7\nпри Глюках\t3\n",
        "2,500 так\n7 ні\n3 при Глюках\n",
        "так;2\xa0500\nні;7\nпри Глюках;3\n",
        "так;2500,0\nні;7,0\nпри Глюках;3e0\n",
        "так 2500.0\nні 70e-1\nпри Глюках 3.000\n",
        "1\tтак\t2500\n2\tні\t7\n3\tпри Глюках\t3\n",
    ],
)
def test_frequency_lists(columns, text):
    found = columns(text)
    assert (found.words, found.phones) == (["так", "ні", "при", "Глюках"], None)
    assert found.counts.tolist() == [2500, 7, 3, 3]


def test_each_word_of_a_phrase_is_an_entry(columns):
    found = columns("stop\n\nturn it on\ngo*\nplan B\nyes - no\nleft\nright\n")
    assert " ".join(found.words) == "stop turn it on go* plan B yes no left right"
    assert found.lines.tolist() == [1, 3, 3, 3, 4, 5, 5, 6, 6, 7, 8]
    assert found.phones is found.probabilities is found.counts is None


@pytest.mark.parametrize("gap", [" ", "\t", ","])
def test_a_long_file_keeps_its_order_and_line_numbers(columns, gap):
    chance = random.Random(1)
    lines, entries = [], []
    for number in range(1, 12001):
        word, weight = f"w{number}", chance.choice([1, 0.5, 0.25])
        phones = " ".join(chance.choices(["a", "tʃ", "@"], k=chance.randint(1, 9)))
        line = gap.join([word + chance.choice(["", "(2)"]), str(weight), phones])
        lines.append(chance.choice([line] * 9 + ["", "# a note", f"  {line} # a note"]))
        entries += [(word, number, phones, weight)] * (word in lines[-1])
    found = columns("\n".join(lines))
    together = zip(found.words, found.lines, found.phones, found.probabilities, strict=True)
    assert list(together) == entries
    with pytest.raises(VymovaError, match="line 12001: 'last' has no phones"):
        columns("\n".join([*lines, "last"]))
