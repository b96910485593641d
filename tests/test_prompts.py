"""The choice of what to record, against a plain scan."""

import random
from collections import Counter

import pytest
from test_commands import run

import vymova


@pytest.fixture
def file(tmp_path):
    def write(text, name="words.txt", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


def triphones(word):
    return [f" {word} "[at : at + 3] for at in range(len(word))]


@pytest.mark.parametrize(("letters", "size", "count"), [("abcd", 300, 9), (80, 40_000, None)])
def test_a_list_is_scanned_from_its_top(file, letters, size, count):
    letters = letters if isinstance(letters, str) else [chr(0x4E00 + at) for at in range(letters)]
    draw = random.Random(0)
    words = [
        *dict.fromkeys("".join(draw.choices(letters, k=draw.randint(1, 6))) for _ in range(size))
    ]
    chosen, known = [], set()
    for word in words:
        if not known.issuperset(triphones(word)) and len(chosen) != count:
            chosen.append(word)
            known.update(triphones(word))
    every = Counter(each for word in words for each in triphones(word))
    share = pytest.approx(sum(every[each] for each in known) / every.total())
    found = vymova.prompts(file("\n".join(words)), count=count)
    assert found == vymova.Prompts(tuple(chosen), len(known), len(every), share)


def test_counts_order_a_list_and_a_built_lexicon(file, tmp_path):
    path = file("мама 5\r\nрама 90\r\nрамама 2\r\nтато 40\r\n", encoding="utf-16")
    assert vymova.prompts(path).texts == ("рама", "тато", "мама")
    built = vymova.build_lexicon(path, tmp_path / "built", language="uk")
    built.add(["кіт"])
    built.remove(["тато"])
    found = vymova.prompts(tmp_path / "built").texts
    assert (found[:2], found[-1], "тато" in found) == (("рама", "мама"), "кіт", False)


def test_a_dictionary_pronounces_a_list_or_is_one(file):
    dictionary = file("two T UW\ntoo T UW\ntea T IY\n", "words.dict")
    assert vymova.prompts(dictionary).texts == ("two", "tea")
    assert vymova.prompts(file("tea\ntoo\ntwo\n"), lexicon=dictionary).texts == ("tea", "too")
    assert vymova.prompts([file("tea\n"), dictionary], lexicon=dictionary).texts == ("tea", "two")


def test_sentences_keep_their_form_and_those_with_the_commonest_triphones_come_first(file):
    text = "Рідкісне слово тут.\nМама мила раму!\nмама мила раму\nМама має 12 рам.\nМила мама\n"
    done = run("prompts", file(text), "--language", "uk", "--count", 3)
    assert done.stdout.splitlines() == ["Мама мила раму!", "Рідкісне слово тут.", "Мила мама"]
    assert "3 prompts" in done.stderr
    assert "100.0%" in done.stderr


def test_bad_input_is_refused(file, tmp_path):
    for words, count, cause in (
        (file("yes\n"), 0, "out of range"),
        ([], 1, "none is given"),
        (tmp_path / "missing", 1, "cannot be read"),
        (file("", "empty"), 1, "empty"),
        (file("a paragraph without end " * 20, "long"), 1, "at most 40 words"),
    ):
        with pytest.raises(vymova.VymovaError, match=cause):
            vymova.prompts(words, count=count)
