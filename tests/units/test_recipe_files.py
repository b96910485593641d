"""Recipes by name and from TOML files."""

import pytest
from msgspec.structs import replace

from vymova.errors import VymovaError
from vymova.training.recipe import RECIPES, find_recipe


@pytest.fixture
def read(tmp_path):
    def recipe(text):
        (tmp_path / "mine.TOML").write_bytes(text.encode())
        return find_recipe(tmp_path / "mine.TOML")

    return recipe


def test_built_in_recipes_go_by_name():
    assert find_recipe("Words").whole_words and not find_recipe("monophone").whole_words
    with pytest.raises(VymovaError, match=r"--recipe: .*Use 'monophone'"):
        find_recipe("monophones")


@pytest.mark.parametrize(
    "text",
    [
        'base = "words"\nstates = 6\n',
        "\ufeff# mine\r\nbase='WORDS'\r\n\r\nstates = 6",
        'base\xa0= “words”\nstates = "6"\n',
    ],
)
def test_a_file_changes_only_what_it_names(read, text):
    assert read(text) == replace(RECIPES["words"], name="mine", states=6)


def test_the_base_is_the_default_recipe(read):
    assert read("") == replace(RECIPES["default"], name="mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_gausians = 4", "no setting 'max_gausians'.*Use 'max_gaussians'"),
        ('base = "word"', "no recipe 'word'.*Use 'words'"),
        ("states = 3\nbase = words", "not TOML.*line 2"),
        ("states = 0", "'states' cannot be 0.*>= 1"),
        ("states = 2.5", r"'states' cannot be 2\.5.*`int`"),
        ('whole_words = "maybe"', "'whole_words' cannot be 'maybe'.*`bool`"),
        ("sample_rate = 16", "'sample_rate' cannot be 16"),
    ],
)
def test_refusals_name_the_setting(read, text, message):
    with pytest.raises(VymovaError, match=rf"mine\.TOML: .*{message}"):
        read(text)
