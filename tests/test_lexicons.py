"""Built lexicons, language packs and n-grams together, from Python and the command line."""

import json
import math
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import vymova
from vymova.errors import VymovaError
from vymova.language.grammar import read_grammar
from vymova.language.lexicon_folder import VERSION
from vymova.language.pack import find_language
from vymova.language.word_weights import with_language_model

FORMS = "за́мок\nзамо́к\nКи́їв\nкіт\nм’я́со\nВі́ра\nві́ра\nпо́ми́лка\nпри Глю́ках\nкіпці́*\nПінчnew\n"
STORED = Path(__file__).with_name("stored")


def run(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "vymova", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def written(path, text):
    path.write_text(text, "utf-8")
    return path


def said(lexicon, word):
    return [" ".join(each) for each in lexicon.pronounce(word)]


def chances(lexicon):
    return {word: math.exp(weight) for word, weight, _ in lexicon.entries()}


@pytest.fixture
def built(tmp_path):
    return vymova.build_lexicon(written(tmp_path / "l.txt", FORMS), tmp_path / "l", language="uk")


@pytest.fixture
def own(corpus, tmp_path):
    """The synthetic corpus's dictionary, built."""
    return vymova.build_lexicon(corpus.dictionary, tmp_path / "own")


def test_a_list_keeps_its_spellings_and_its_stresses(built):
    words = {"замок", "Київ", "кіт", "м’ясо", "віра", "помилка", "при", "Глюках", "кіпці"}
    assert set(chances(built)) == words
    assert said(built, "замок") == ["z a1 m o k", "z a m o1 k"]
    assert said(built, "ЗАМО́К") == ["z a m o1 k"]
    assert said(built, unicodedata.normalize("NFD", "київ")) == ["k y1 j i w"]
    assert said(built, "м'ясо") == ["m j a1 s o"]
    assert len(said(built, "помилка")) == 2


def test_unlisted_words_and_stresses_follow_the_rules(built):
    assert "мама" not in built
    assert said(built, "мама") == ["m a1 m a", "m a m a1"]
    assert said(built, "віра́") == ["v' i r a1"]
    assert said(built, "віра-замо́к") == ["v' i1 r a z a m o1 k"]


def test_a_word_with_no_pronunciation_is_named_by_its_line(built, caplog):
    assert "'Пінчnew' (line 11)" in "".join(e.message for e in caplog.get_records("setup"))
    with pytest.raises(VymovaError, match="Write numbers out"):
        built.pronounce("2027")


def test_thousands_of_words_are_built_as_each_would_be_alone(tmp_path):
    rng, uk = np.random.default_rng(0), find_language("uk")
    parts = ["ба", "ні", "сь", "ще", "дж", "ю", "к", "'я"]
    words = {"т" + "".join(rng.choice(parts, rng.integers(1, 6))) for _ in range(3000)}
    lexicon = vymova.build_lexicon(
        written(tmp_path / "l.txt", "\n".join(words)), tmp_path / "l", language="uk"
    )
    found = {word: said for word, _, said in lexicon.entries()}
    assert found == {word: list(dict.fromkeys(uk.pronounce(word))) for word in words}


def test_dictionaries_come_before_rules_and_a_mark_selects_their_line(tmp_path):
    given = written(tmp_path / "d.txt", "за́мок z a1 m o k k\nзамо́к z a m o1 k k\nкіт k o1 t\n")
    lexicon = vymova.build_lexicon(
        [written(tmp_path / "l.txt", FORMS), given], tmp_path / "l", language="uk"
    )
    assert said(lexicon, "кіт") == ["k o1 t"]
    assert said(lexicon, "замо́к") == ["z a m o1 k k"]
    assert said(lexicon, "віра") == ["v' i1 r a"]


def test_a_dictionary_teaches_the_words_that_it_lacks(tmp_path, caplog):
    sounds = {"b": "B", "a": "AE", "t": "T", "x": "K S", "o": "AA"}
    words = [a + b + c for a in "btx" for b in "ao" for c in "btx" if a + b + c != "tox"]
    lines = "".join(f"{word} {' '.join(map(sounds.get, word))}\n" for word in words)
    files = [written(tmp_path / "d.txt", lines), written(tmp_path / "l.txt", "tox\n")]
    lexicon = vymova.build_lexicon(files, tmp_path / "l")
    assert "tox" in lexicon and "Guessed the phones of 1 word: 'tox'" in caplog.text
    assert said(lexicon, "tox") == ["T AA K S"]
    assert lexicon.add("baxot") == {"baxot": [("B", "AE", "K", "S", "AA", "T")]}


def test_text_gives_frequencies_and_words_and_favours_the_kin_of_seen_forms(tmp_path):
    stems = [a + "а" + b + "о" + c for a in "бвгдклм" for b in "прст" for c in "нлм"]
    forms = [stem + ending for stem in stems for ending in ("а", "у", "ою", "ами")]
    seen = [stem + ending for stem in stems[::2] for ending in ("а", "у", "ою")]
    text = written(tmp_path / "t.txt", " ".join(seen[:-3] + seen[-2:]) + " І, і — і! Вас 12")
    lexicon = vymova.build_lexicon(
        written(tmp_path / "l.txt", "\n".join(forms)), tmp_path / "l", language="uk", text=text
    )
    found = chances(lexicon)
    assert sum(found.values()) == pytest.approx(1, abs=1e-4)
    assert found["і"] > 2 * found["Вас"] and "12" not in found
    assert found[seen[-3]] > 3 * found[stems[0] + "ами"]  # by its ending
    assert found[seen[-3]] > 3 * found[stems[1] + "а"]  # by its stem


def test_edits_last_and_are_seen_by_a_lexicon_that_is_already_open(built):
    other = vymova.open_lexicon(built.folder)
    other.add(["Мо́ва", "віра́"])
    other.add("ОК", phones="o k e1 j")
    other.remove("КІТ")
    assert said(built, "мова") == ["m o1 v a"]
    assert said(built, "віра") == ["v' i1 r a", "v' i r a1"]
    assert said(built, "ок") == ["o k e1 j"]
    assert "кіт" not in built and "Мова" in chances(built) and len(built) == 10
    other.remove("замок")
    other.add("замо́к")
    assert said(built, "замок") == ["z a m o1 k"]


def test_a_bad_edit_changes_nothing(built):
    for edit, message in (
        (lambda: built.remove(["кіт", "пес"]), "does not have 'пес'"),
        (lambda: built.add(["пес", "dog"]), "no pronunciation for 'dog'"),
        (lambda: built.add("пес", phones="p E s"), "has no phone 'E'"),
        (lambda: built.add("пес кіт", phones="p e s"), "phones are for one word"),
    ):
        with pytest.raises(VymovaError, match=message):
            edit()
    assert "кіт" in built and "пес" not in built


def test_an_edit_cut_short_anywhere_leaves_the_old_or_the_new_state(built):
    built.add("мо́ва")
    journal = built.folder / "edits.jsonl"
    whole = journal.read_bytes()
    for size in range(len(whole) + 1):
        journal.write_bytes(whole[:size])
        built.add("пес")
        assert "пес" in built
        assert ("мова" in built) == (size >= len(whole) - 1), size


def test_building_again_keeps_edits_and_spares_other_folders(built, tmp_path):
    built.add("пес")
    again = vymova.build_lexicon(written(tmp_path / "n.txt", "так\n"), built, language="uk")
    assert set(chances(again)) == {"так", "пес"}
    assert len(list(built.folder.glob("forms-*"))) == 1
    with pytest.raises(VymovaError, match="has files and is not a lexicon"):
        vymova.build_lexicon(tmp_path / "n.txt", tmp_path)


def test_damaged_and_newer_lexicons_are_refused(built):
    [forms] = built.folder.glob("forms-*")
    whole = forms.read_bytes()
    for damaged in (whole[:-9], whole[:-1] + bytes([whole[-1] ^ 1]), b""):
        forms.write_bytes(damaged)
        with pytest.raises(VymovaError, match="the lexicon is damaged"):
            vymova.open_lexicon(built.folder)
    written(built.folder / "lexicon.json", '{"format": "vymova-lexicon", "version": 99}')
    with pytest.raises(VymovaError, match="newer format 99"):
        vymova.open_lexicon(built.folder)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_lexicon_keeps_its_words(version):
    then = json.loads((STORED / f"lexicon-{version}.json").read_text("utf-8"))
    now = list(vymova.open_lexicon(STORED / f"lexicon-{version}").entries())
    assert [[word, [list(e) for e in phones]] for word, _, phones in now] == [e[::2] for e in then]
    assert [each[1] for each in now] == pytest.approx([each[1] for each in then], abs=1e-4)


def test_a_stored_language_model_keeps_its_scores():
    ours, arpa = (vymova.load_lm(STORED / name) for name in ("lm-1.lm", "lm-1.arpa"))
    for text in ("кіт і замок", "замок кіт", "пес"):
        assert ours.score(text) == pytest.approx(arpa.score(text), abs=1e-3)


def test_added_and_removed_words_take_effect_in_recognition(model, own, clips):
    clip = clips[0]
    word = clip.text.split()[0]
    phones = own.pronounce(word)[0]
    assert model.recognizer(lexicon=own).recognize(clip.audio).text == clip.text
    own.remove(word)
    assert word not in model.recognizer(lexicon=own.folder).recognize(clip.audio).text.split()
    own.add("Ψ", phones=phones)
    assert model.recognizer(lexicon=own).recognize(clip.audio).text == clip.text.replace(word, "Ψ")


@pytest.mark.parametrize("unseen", ["ZH", "??"])
def test_a_phone_that_training_never_had_gets_a_stand_in(
    model, own, clips, tmp_path, unseen, caplog
):
    clip = next(each for each in clips if "close" in each.text)
    assert own.pronounce("close")[0][-1] == "Z" and unseen not in model.unit_names
    lines = [f"{word} {' '.join(e)}" for word, _, said in own.entries() for e in said]
    lines = [each[:-1] + unseen if each.startswith("close ") else each for each in lines]
    recognizer = model.recognizer(lexicon=written(tmp_path / "d.txt", "\n".join(lines)))
    assert f"'{unseen}' as " in caplog.text and "('close')" in caplog.text
    assert recognizer.recognize(clip.audio).text == clip.text


def test_a_language_model_tells_homophones_apart(model, own, clips, tmp_path):
    clip = next(each for each in clips if len(set(each.text.split())) > 2)
    words = clip.text.split()
    own.add("twin", phones=own.pronounce(words[1])[0])
    twinned = " ".join([words[0], "twin", *words[2:]])
    for text, other in ((clip.text, "twin"), (twinned, words[1])):
        lm = vymova.build_lm(written(tmp_path / "t.txt", f"{text}\n" * 5 + f"{other}\n" * 20))
        assert model.recognizer(lexicon=own, lm=lm).recognize(clip.audio).text == text


def test_words_that_a_language_model_lacks_share_its_unknown(own, tmp_path):
    text = "open the door\nclose the door\nopen the window\nlight\nzebra\n"
    lm = vymova.build_lm(written(tmp_path / "t.txt", text), order=2)
    automaton, missing = with_language_model(own.edited(), lm)
    number = {word: at for at, (word, _, _) in enumerate(own.entries(), 1)}
    state, total = 0, 0.0
    for word in ("open", "the", "door"):
        [(state, weight)] = automaton.steps(state, number[word])
        total += weight
    assert total + automaton.final[state] == pytest.approx(lm.score("open the door"), abs=1e-4)
    others = [at for word, at in number.items() if word not in lm.words]
    unknown = lm.ngrams.weights[lm.ngrams.first_arc[1] + lm.unknown - 1]
    shares = [math.exp(automaton.steps(1, at)[0][1]) for at in others]
    assert sum(shares) == pytest.approx(math.exp(unknown), rel=1e-3)
    assert 0 < missing < 0.3


def test_a_lattice_holds_the_best_texts_with_their_scores(model, own, clips):
    own.add("twin", phones=own.pronounce(clips[0].text.split()[0])[0])
    result = model.recognizer(lexicon=own).recognize(clips[0].audio, nbest=2, lattice=True)
    paths = {0: {(): 0.0}}
    for arc in sorted(result.lattice.arcs, key=lambda each: each.target):
        assert result.lattice.times[arc.source] <= result.lattice.times[arc.target]
        reached = paths.setdefault(arc.target, {})
        for words, score in paths[arc.source].items():
            longer = (*words, arc.word) if arc.word else words
            reached[longer] = max(reached.get(longer, -math.inf), score + arc.score)
    ends = paths[len(result.lattice.times) - 1]
    assert len(result.alternatives) == 2
    for each in result.alternatives:
        assert ends[tuple(each.text.split())] == pytest.approx(each.score, abs=0.05)


def test_a_pack_of_ones_own_trains_a_model_that_keeps_it(corpus, clips, tmp_path):
    letters = "abcdefghijklmnopqrstuvwxyz"
    rules = "".join(f"{each} -> {each.upper()}\n" for each in letters)
    pack = written(
        tmp_path / "own.pack",
        f"[language]\nname = Toy\n[alphabet]\nletters = {' '.join(letters)}\n"
        f"[phones]\nphones = {' '.join(letters.upper())}\nvowel = A E I O U Y\n"
        f"[letters to phones]\ne -> 0 / _ #\n{rules}",
    )
    vymova.train(corpus.train, language=pack, recipe="monophone").save(tmp_path / "m")
    pack.unlink()
    model = vymova.load(tmp_path / "m")
    assert model.info()["language"] == "Toy"
    clip = next(each for each in clips if "door" in each.text)
    result = model.align(clip.audio, clip.text.replace("door", "Dore"))
    [word] = [each for each in result.words if each.word == "Dore"]
    assert [each.phone for each in word.phones] == ["D", "O", "R"]


def test_the_commands(corpus, model_folder, clips, tmp_path):
    text = written(tmp_path / "t.txt", "\n".join(each.text for each in clips))
    lexicon, lm, arpa = tmp_path / "l", tmp_path / "own.lm", tmp_path / "own.arpa.gz"
    assert (
        run("lexicon", "build", corpus.dictionary, "--text", text, "--out", lexicon).returncode == 0
    )
    assert run("lexicon", "add", lexicon, "Zed", "--phones", "Z EH D").stdout == "Zed\tZ EH D\n"
    done = run("lexicon", "pronounce", lexicon, "zed", "7")
    assert (done.returncode, done.stdout) == (1, "zed\tZ EH D\n")
    assert run("lexicon", "remove", lexicon, "zed").returncode == 0
    assert run("lm", "build", text, "--out", lm, "--order", 2).returncode == 0
    assert run("convert", lm, arpa).returncode == 0
    options = "--lexicon", lexicon, "--lm", arpa, "--lattices", tmp_path / "slf"
    done = run("recognize", model_folder, clips[0].audio, *options)
    assert done.stdout == f"{clips[0].audio.stem}\t{clips[0].text}\n"
    lattice = (tmp_path / "slf" / f"{clips[0].audio.stem}.slf").read_text("utf-8")
    assert all(f" W={word} " in lattice for word in clips[0].text.split())


def test_adding_a_word_does_not_wait_for_numba(built):
    done = run("lexicon", "add", os.fspath(built), "мо́ва", flags=["-X", "importtime"])
    assert done.stdout == "мова\tm o1 v a\n"
    assert "numpy" in done.stderr and "numba" not in done.stderr


def test_a_stress_mark_removes_one_pronunciation(built):
    with pytest.raises(VymovaError, match="only with another stress"):
        built.remove("віра́")
    built.remove("за́мок")
    built.add("ЗАМО́К")
    assert said(built, "замок") == ["z a m o1 k"] and "замок" in chances(built)


def test_an_edited_pack_reaches_added_words_and_open_lexicons(built, tmp_path):
    built.add("робо́та")
    rules = "[phones to phones]\n"
    source = find_language("uk").source
    pack = written(tmp_path / "own.pack", source.replace(rules, rules + "b -> p\n"))
    with pytest.raises(VymovaError, match="built with other rules"):
        vymova.pronounce("робота", lexicon=built, language=pack)
    vymova.build_lexicon(written(tmp_path / "n.txt", "бік\n"), built.folder, language=pack)
    assert said(built, "робота") == ["r o p o1 t a"] and set(chances(built)) == {"бік", "робота"}


def test_under_rules_only_phones_pass_for_phones(tmp_path):
    def build(text):
        return vymova.build_lexicon(
            written(tmp_path / "l.txt", text), tmp_path / "l", language="uk"
        )

    assert set(chances(build("добрий день\nдо побачення!\n"))) == {
        "добрий",
        "день",
        "до",
        "побачення",
    }
    counted = chances(build("кіт 9\nпес 2\n"))
    assert counted["кіт"] > 3 * counted["пес"]
    with pytest.raises(VymovaError, match="line 1: 'noun' should be phones of Ukrainian"):
        build("кіт noun\nбігти verb\n")


def test_a_slip_in_the_text_does_not_take_a_capital_away(tmp_path):
    words, text = written(tmp_path / "l.txt", "Ки́їв\n"), "Київ " * 50 + "київ Він Він він"
    lexicon = vymova.build_lexicon(words, tmp_path / "l", text=written(tmp_path / "t.txt", text))
    assert set(chances(lexicon)) == {"Київ", "він"}


def test_an_emptied_lexicon_is_refused(model, own):
    own.remove(list(chances(own)))
    with pytest.raises(VymovaError, match="has no word"):
        model.recognizer(lexicon=own)


def test_a_grammar_keeps_words_apart_by_their_stress(tmp_path):
    text = "#JSGF V1.0; grammar g; public <a> = за́мок | замо́к | ЗАМО́К;"
    assert len(read_grammar(written(tmp_path / "g.jsgf", text)).words) == 2
