"""Recipes by name and from TOML files."""

import pytest
from msgspec.structs import replace

from vymova.errors import VymovaError
from vymova.training.recipe import RECIPES, StreamPlan, find_recipe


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


def test_streams_are_tables_in_their_order(read):
    recipe = read(
        'lag = "none"\ntraining = "apart"\n'
        '[streams.lips]\nfeatures = [1, 2, 3]\nstates = "dev"\nunit_states = { AA = 4 }\n'
        "[streams.low]\nhertz = [0, 1000]\nweight = 2\n"
    )
    assert (recipe.lag, recipe.training) == ("none", "apart")
    assert list(recipe.streams.items()) == [
        ("lips", StreamPlan(features=(1, 2, 3), states="dev", unit_states={"AA": 4})),
        ("low", StreamPlan(hertz=(0.0, 1000.0), weight=2.0)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lag = -1", ": 'lag' cannot be -1"),
        ('lag = "any"', ": 'lag' cannot be 'any'.*\"none\""),
        ('split = "octaves"', ": 'split' cannot be 'octaves'.*\"learned\""),
        ('training = "alone"', ": 'training' cannot be 'alone'.*\"apart\""),
        ('streams = ["lips"]', r": .*\[streams\.NAME\]"),
        ("[streams]\nlips = 1", r": .*\[streams\.NAME\]"),
        ("".join(f"[streams.s{each}]\n" for each in range(9)), ": 'streams' cannot be.*8"),
        ("[streams.lips]\nwieght = 1", r", \[streams\.lips\]: .*Use 'weight'"),
        ("[streams.lips]\nlag = 1", r", \[streams\.lips\]: .*Move it above"),
        ("[streams.lips]\nweight = -1", r", \[streams\.lips\]: 'weight' cannot be -1"),
        ("[streams.lips]\nweight = nan", r", \[streams\.lips\]: 'weight' cannot be nan"),
        ('[streams.lips]\nstates = "auto"', r", \[streams\.lips\]: .*'auto'.*\"dev\""),
        ("[streams.lips]\nunit_states = { AA = 0 }", r", \[streams\.lips\]: 'unit_states'.*>= 1"),
        ("[streams.lips]\nfeatures = []", r", \[streams\.lips\]: 'features' cannot be"),
        ("[streams.low]\nhertz = [100]", r", \[streams\.low\]: 'hertz' cannot be"),
        ("[streams.sound]\nproject = 5", r", \[streams\.sound\]: 'project' is for a track"),
        ('[streams.a]\nsource = "lips"\nhertz = [0, 900]', r", .*'hertz' is for the sound"),
    ],
)
def test_refusals_name_the_stream_and_its_setting(read, text, message):
    with pytest.raises(VymovaError, match=rf"mine\.TOML{message}"):
        read(text)
