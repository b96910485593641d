"""Dictionaries and word lists in the layouts that other tools and spreadsheets write."""

import pytest

from vymova.errors import VymovaError
from vymova.formats.dictionary import read_dictionary

PLAIN = [("read", "R IY1 D", 1.0), ("read", "R EH1 D", 1.0), ("a", "AH0", 1.0)]
WEIGHTED = [("read", "R IY1 D", 1.0), ("read", "R EH1 D", 0.25), ("a", "AH0", 0.5)]


@pytest.fixture
def read(tmp_path):
    def entries(text):
        (tmp_path / "words.dict").write_text(text, "utf-8")
        lines = read_dictionary(tmp_path / "words.dict")
        return [(each.word, " ".join(each.phones), each.probability) for each in lines]

    return entries


PLAIN_LAYOUTS = {
    "CMU": ";;; 0.7b, a; b\nread  R IY1 D\nread(2)  R EH1 D # past\na  AH0\n",
    "Kaldi": "read R IY1 D\n\nread R EH1 D\na AH0",
    "HTK": "read [read] R IY1 D\nread  []  R EH1 D\n\\a  AH0\n",
    "MFA": "read\tR IY1 D\nread\tR EH1 D\na\tAH0\n",
    "mixed": "read\tR IY1 D\nread R\xa0EH1 D \n  a\t\tAH0\t\n",
    "a phone per cell": "read\tR\tIY1\tD\nread\tR\tEH1\tD\na\tAH0\t\t\n",
    "headed": "Word\tPronunciation\nread\tR IY1 D\n\t\nread\tR EH1 D\na\tAH0\n",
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
    ],
)
def test_refusals_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(VymovaError, match=rf"words\.dict.*{message}"):
        read(text)
