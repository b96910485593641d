"""Word models: built from text, saved, and exchanged as ARPA with a plain reader."""

import gzip
import itertools
import math
import random
import unicodedata

import numpy as np
import pytest
from plain_ngrams import KneserNey, PlainArpa

from vymova.errors import VymovaError
from vymova.formats import arpa, mapped_arrays
from vymova.language.language_model import build_lm, load_lm
from vymova.language.ngrams import checked

WORDS = ["так", "ні", "їжак", "м'яч", "unk", *(f"w{number}" for number in range(60))]
ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.3
-0.7\t</s>
-1.5\t<unk>
-0.4\tїжак\t-0.25
-0.6\tbee\t-1e-1

\\2-grams:
-0.2\t<s> їжак\t-0.15
-0.5\tїжак bee
-0.1\tbee </s>

\\3-grams:
-0.05\t<s> їжак bee

\\end\\
"""
SENTENCES = [
    list(words)
    for size in range(5)
    for words in itertools.product(["їжак", "bee", "x"], repeat=size)
]


def sentences_of(seed, count):
    draw = random.Random(seed)
    weights = [1 / rank**1.5 for rank in range(1, len(WORDS) + 1)]
    return [draw.choices(WORDS, weights, k=draw.randint(1, 7)) for _ in range(count)]


def written(path, data):
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def assert_scores(model, peer, sentences):
    found = [model.score(" ".join(each)) for each in sentences]
    assert found == pytest.approx([peer.score(each) for each in sentences], abs=1e-4)


@pytest.fixture
def text(tmp_path):
    return written(tmp_path / "text.txt", "\n".join(map(" ".join, sentences_of(1, 200))))


@pytest.mark.parametrize("order", [1, 2, 3, 5, 9])
def test_a_model_equals_plain_kneser_ney_and_its_arpa_file(text, tmp_path, order, monkeypatch):
    monkeypatch.setattr(arpa, "_BLOCK_BYTES", 256)
    model = build_lm(text, order=order)
    plain = KneserNey(sentences_of(1, 200), order, model.words, "<unk>")
    tried = [[w if w in model.words else "<unk>" for w in each] for each in sentences_of(2, 60)]
    assert_scores(model, plain, tried)
    model.save(tmp_path / "m.arpa")
    assert_scores(model, PlainArpa((tmp_path / "m.arpa").read_text("utf-8").split("\n")), tried)
    again = load_lm(tmp_path / "m.arpa")
    assert (again.words, again.order, again.unknown) == (model.words, order, model.unknown)
    for ours, read in zip(model.ngrams, again.ngrams, strict=True):
        np.testing.assert_allclose(read, ours, atol=1e-5)


@pytest.mark.parametrize("name", ["m.lm", "m", "m.ARPA", "m.arpa.gz", "m.arpa.xz", "m.arpa.bz2"])
def test_each_kind_of_file_opens_and_is_replaced(text, tmp_path, name):
    model = build_lm([text])
    model.save(tmp_path / name)
    load_lm(tmp_path / name).save(tmp_path / name)
    assert load_lm(str(tmp_path / name)).score("так ні") == pytest.approx(model.score("так ні"))


def test_text_as_people_type_it_gives_the_same_model(tmp_path):
    clean = build_lm(written(tmp_path / "a.txt", "їжак і м'яч\nтак <unk>\n"))
    typed = "<s> Їжа́к\u00a0і «м’яч». </s>\r\n\r\n— Так, <UNK>\r\n"
    rough = build_lm(
        written(tmp_path / "b.txt", unicodedata.normalize("NFD", typed).encode("utf-16"))
    )
    assert rough.words == clean.words == ["<unk>", "м'яч", "так", "і", "їжак"]
    assert rough.score("ЇЖАК, і щось") == clean.score("їжак і <unk>")


@pytest.mark.parametrize(
    "data",
    [
        ARPA,
        "Made by a tool.\nThis is not \\data\\ yet\n\n" + ARPA + "and a remark",
        "\ufeff" + ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", "\r"),
        ARPA.replace("\t", "  ").replace("\n", " \n ").replace("=", "=   ").strip(),
        ARPA.replace(" ", "\u00a0"),
        ARPA.replace("<unk>", "<UNK>").replace("s>", "S>").replace("bee", "BEE"),
        ARPA.replace("-99", "-inf").replace("-0.5", "-.5E+0").replace("їжак bee\n", "їжак bee 0\n"),
        ARPA.replace("2=3", "2=5").replace("2-grams:", "2-grams:\n-1 <s> <s> -1\n-1 </s> bee"),
        ARPA.encode("utf-16"),
        unicodedata.normalize("NFD", ARPA),
    ],
)
def test_arpa_as_tools_and_editors_write_it(tmp_path, data):
    assert_scores(load_lm(written(tmp_path / "m.lm", data)), PlainArpa(ARPA.split("\n")), SENTENCES)


@pytest.mark.parametrize("seed", range(12))
def test_any_pruning_and_any_order_of_lines(tmp_path, seed):
    """Prefixes and suffixes are missing, and n-grams with nothing after them have back-offs."""
    draw, words = random.Random(seed), ["їжак", "bee", "<unk>"]
    header, body = ["\\data\\"], []
    for order in range(1, 5):
        places = [["<s>", *words], *[words] * (order - 2), [*words, "</s>"]]
        grams = list(itertools.product(*places)) if order > 1 else [*zip(["<s>", "</s>", *words])]
        grams = draw.sample(grams, draw.randrange(len(grams) // 2) if order > 1 else len(grams))
        header.append(f"ngram {order}={len(grams)}")
        body.append(f"\\{order}-grams:")
        for gram in grams:
            backoff = draw.choice(["", f"{draw.uniform(-1, 0.1):f}"]) if order < 4 else ""
            body.append(f"{draw.uniform(-3, -1):f} {' '.join(gram)} {backoff}")
    lines = [*header, *body, "\\end\\"]
    model = load_lm(written(tmp_path / "m.arpa", "\n".join(lines)))
    checked(model.ngrams._asdict(), 3)
    assert_scores(model, PlainArpa(lines), SENTENCES)
    model.save(tmp_path / "again.arpa")
    assert_scores(load_lm(tmp_path / "again.arpa"), PlainArpa(lines), SENTENCES)


def test_without_unk_a_new_word_is_impossible(tmp_path):
    model = load_lm(
        written(tmp_path / "m.arpa.gz", gzip.compress(ARPA.replace("<unk>", "unk").encode()))
    )
    assert model.unknown is None
    assert model.score("їжак x") == -math.inf < model.score("їжак unk")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ngram 2=3", "ngram 2=three", "line 3: 'ngram 2=three' stands"),
        ("ngram 2=3", "ngram 2=4", "line 3: it promises 4 2-grams, but the file has 3"),
        ("ngram 2=3", "ngram 2=2", "line 16: the header promises only 2"),
        ("ngram 2=3", "ngram 2=99999999999", "line 3: the model has over"),
        ("-0.4\t", "-0,4\t", "line 10: '-0,4' is not a log probability"),
        ("-0.4\t", "0.4\t", "line 10: '0.4' is not a log probability"),
        ("-0.4\t", "nan\t", "line 10: 'nan' is not"),
        ("-0.4\t", "-\t", "line 10: '-' is not"),
        ("-1e-1", "-1e", "line 11: '-1e' is not a back-off"),
        ("-1e-1", "1e999", "line 11: '1e999' is not a back-off"),
        ("-1e-1", "-1 -1", "line 11: it has too few or too many"),
        ("\tbee\t", "\tїжак\t", "line 11: 'їжак' is listed twice"),
        ("\tїжак bee", "\tїжак", "line 15: it has too few"),
        ("\tїжак bee", "\tїжак be", "line 15: 'be' is not among"),
        ("\tїжак bee", "\tbee </s>", "line 16: it repeats line 15"),
        ("\\3-grams", "\\4-grams", "line 18: .* stands where"),
        ("\\end\\\n", "", "line 20: the file ends before"),
        ("</s>", "stop", "no 1-gram </s>"),
        ("\\data\\", "data", "neither an ARPA file"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, old, new, message):
    with pytest.raises(VymovaError, match=rf"m\.arpa.*{message}"):
        load_lm(written(tmp_path / "m.arpa", ARPA.replace(old, new)))


def test_a_file_cut_anywhere_is_refused(tmp_path):
    load_lm(written(tmp_path / "m.arpa", ARPA)).save(tmp_path / "m.lm")
    for data in (ARPA.strip().encode(), (tmp_path / "m.lm").read_bytes()):
        for size in range(0, len(data), 3):
            with pytest.raises(VymovaError):
                load_lm(written(tmp_path / "cut", data[:size]))


@pytest.mark.parametrize(
    ("name", "message"), [("targets", "damaged"), ("vymova_language_model", "newer")]
)
def test_a_stored_model_is_checked(text, tmp_path, name, message):
    build_lm(text).save(tmp_path / "m.lm")
    arrays = mapped_arrays.map_arrays(tmp_path / "m.lm")
    arrays[name][0] = 10**8
    with pytest.raises(VymovaError, match=message):
        load_lm(written(tmp_path / "other.lm", mapped_arrays.as_bytes(arrays)))


def test_other_files_are_not_overwritten(text, tmp_path):
    before = text.read_bytes()
    for target in (text, tmp_path):
        with pytest.raises(VymovaError, match="not a language model"):
            build_lm(text).save(target)
    assert text.read_bytes() == before


def test_what_cannot_be_built_is_refused(text, tmp_path):
    for texts, order, message in [
        (text, 0, "from 1 to 9"),
        (text, 10, "from 1 to 9"),
        ([], 3, "none is given"),
        (None, 3, "a path is needed"),
        (tmp_path / "absent.txt", 3, "cannot be read"),
        (written(tmp_path / "blank.txt", "\n…\n<s> </s>\n"), 3, "no words"),
        (written(tmp_path / "m.arpa", ARPA), 3, "already"),
    ]:
        with pytest.raises(VymovaError, match=message):
            build_lm(texts, order=order)
