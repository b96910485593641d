"""Kaldi's stages after the monophones, as lines of shell with its standard recipes' settings.

Triphones on deltas; then on 7 spliced frames, reduced to 40 values by LDA and MLLT; then with an
fMLLR transform for each speaker. Each stage aligns with the model before it, builds a tree with
questions found by clustering, and takes 35 passes. Decoding finds each speaker's transform from
a first pass, decodes again, refines the transform, and rescores the lattices.
"""

from collections.abc import Callable, Sequence

from benchmarks.peers.kaldi.inputs import SILENCE
from benchmarks.peers.kaldi.steps import (
    ACOUSTIC_SCALE,
    ALIGN,
    DELTAS,
    LATTICE_SEARCH,
    extract_features,
    read_features,
)

LEAVES = 300
GAUSSIANS = 3000
PASSES = 35
GROWING_PASSES = 25
REALIGNED = {10, 20, 30}
TRANSFORMED = {2, 4, 6, 12}
LAST_STAGE = "sat"

_SPLICE = "splice-feats --left-context=3 --right-context=3 ark:- ark:-"
_REDUCED = (_SPLICE, "transform-feats lda/final.mat ark:- ark:-")
_ALIGN = f"{ALIGN} --beam=10 --retry-beam=40"


def train() -> list[str]:
    """From the monophones to the speaker-adaptive model."""
    return [*_triphones(), *_lda_mllt(), *_speaker_adaptive()]


def decode(graph: str) -> list[str]:
    """From the test audio to lattices."""
    model, unadapted, fst = "sat/final.mdl", "sat/unadapted.mdl", f"{graph}/HCLG.fst"
    plain = read_features("test", *_REDUCED)
    posteriors = (
        f"lattice-to-post {ACOUSTIC_SCALE} ark:- ark:-"
        f" | weight-silence-post 0.01 {SILENCE} {model} ark:- ark:-"
    )
    return [
        *extract_features("test"),
        f"gmm-latgen-faster --beam=10 --max-active=2000 --lattice-beam=6 {ACOUSTIC_SCALE}"
        f" --allow-partial=true {unadapted} {fst} {plain} ark:test/lattices",
        f"< test/lattices {posteriors} | gmm-post-to-gpost {unadapted} {plain} ark:- ark:-"
        f" | gmm-est-fmllr-gpost --spk2utt=ark:test/spk2utt {model}"
        f" {read_features('test', *_REDUCED, in_order=False)} ark:- ark:test/fmllr",
        f"gmm-latgen-faster {LATTICE_SEARCH} --determinize-lattice=false"
        f" {model} {fst} {_adapted('test')} ark:test/lattices",
        *_refine_fmllr(
            "test",
            model,
            f"lattice-determinize-pruned {ACOUSTIC_SCALE} --beam=4 ark:test/lattices ark:-"
            f" | {posteriors}",
        ),
        f"gmm-rescore-lattice {model} ark:test/lattices {_adapted('test')} ark:-"
        f" | lattice-determinize-pruned {ACOUSTIC_SCALE} --beam=6 ark:- ark:lattices",
    ]


def _triphones() -> list[str]:
    features = read_features("train", DELTAS)
    return [*_align("mono", features), *_stage("tri", "mono", features)]


def _lda_mllt() -> list[str]:
    features = read_features("train", *_REDUCED)

    def update(model: str) -> list[str]:
        return [
            f"{_speech('lda', model)}"
            f" | gmm-acc-mllt --rand-prune=4 {model} {features} ark:- lda/mllt.acc",
            "est-mllt lda/mllt.mat lda/mllt.acc",
            f"gmm-transform-means lda/mllt.mat {model} {model}",
            "compose-transforms lda/mllt.mat lda/final.mat lda/final.mat",
        ]

    return [
        *_align("tri", read_features("train", DELTAS)),
        "mkdir -p lda",
        f"{_speech('tri', 'tri/final.mdl')} | acc-lda --rand-prune=4 tri/final.mdl"
        f" {read_features('train', _SPLICE)} ark,s,cs:- lda/lda.acc",
        "est-lda --dim=40 lda/final.mat lda/lda.acc",
        *_stage("lda", "tri", features, update),
    ]


def _speaker_adaptive() -> list[str]:
    plain, adapted = read_features("train", *_REDUCED), _adapted("train")

    def update(model: str) -> list[str]:
        return _refine_fmllr("train", model, _speech("sat", model))

    return [
        *_align("lda", plain),
        f"{_speech('lda', 'lda/final.mdl')} | gmm-est-fmllr --spk2utt=ark:train/spk2utt"
        f" lda/final.mdl {read_features('train', *_REDUCED, in_order=False)} ark:- ark:train/fmllr",
        *_stage("sat", "lda", adapted, update),
        "ali-to-post ark:sat/alignments ark:- | gmm-acc-stats-twofeats sat/final.mdl"
        f" {adapted} {plain} ark,s,cs:- sat/statistics",
        "gmm-est --power=0.25 --remove-low-count-gaussians=false"
        " sat/final.mdl sat/statistics sat/unadapted.mdl",
    ]


def _stage(
    name: str, last: str, features: str, update: Callable[[str], Sequence[str]] = lambda _: ()
) -> list[str]:
    """A tree from the alignments of the stage `last`, then passes. `update` refits a transform."""
    lines = [
        f"mkdir -p {name}",
        f"acc-tree-stats --ci-phones={SILENCE} {last}/final.mdl {features} ark:{last}/alignments"
        f" {name}/tree.acc",
        f"cluster-phones {name}/tree.acc lang/sets.int {name}/questions.int",
        f"cat lang/extra_questions.int >> {name}/questions.int",
        f"compile-questions lang/topo {name}/questions.int {name}/questions",
        f"build-tree --max-leaves={LEAVES} --cluster-thresh=-1 {name}/tree.acc lang/roots.int"
        f" {name}/questions lang/topo {name}/tree",
        f"gmm-init-model {name}/tree {name}/tree.acc lang/topo {name}/1.mdl",
        f"convert-ali {last}/final.mdl {name}/1.mdl {name}/tree ark:{last}/alignments"
        f" ark:{name}/alignments",
        f"compile-train-graphs {name}/tree {name}/1.mdl lang/L.fst ark:train/text.int"
        f" ark:{name}/graphs",
    ]
    for number in range(1, PASSES):
        model = f"{name}/{number}.mdl"
        if number in REALIGNED:
            lines.append(f"{_ALIGN} {model} ark:{name}/graphs {features} ark:{name}/alignments")
        if number in TRANSFORMED:
            lines += update(model)
        size = LEAVES + (GAUSSIANS - LEAVES) // GROWING_PASSES * min(number - 1, GROWING_PASSES)
        lines += [
            f"gmm-acc-stats-ali {model} {features} ark:{name}/alignments {name}/statistics",
            f"gmm-est --power=0.25 --mix-up={size} {model} {name}/statistics"
            f" {name}/{number + 1}.mdl",
        ]
    return [*lines, f"mv {name}/{PASSES}.mdl {name}/final.mdl"]


def _align(stage: str, features: str) -> list[str]:
    return [f"{_ALIGN} {stage}/final.mdl ark:{stage}/graphs {features} ark:{stage}/alignments"]


def _speech(stage: str, model: str) -> str:
    """A pipeline that gives the stage's alignments as posteriors, without the silence."""
    return (
        f"ali-to-post ark:{stage}/alignments ark:-"
        f" | weight-silence-post 0 {SILENCE} {model} ark:- ark:-"
    )


def _adapted(split: str, in_order: bool = True) -> str:
    fmllr = f"transform-feats --utt2spk=ark:{split}/utt2spk ark:{split}/fmllr ark:- ark:-"
    return read_features(split, *_REDUCED, fmllr, in_order=in_order)


def _refine_fmllr(split: str, model: str, posteriors: str) -> list[str]:
    return [
        f"{posteriors} | gmm-est-fmllr --spk2utt=ark:{split}/spk2utt {model}"
        f" {_adapted(split, in_order=False)} ark:- ark:{split}/fmllr.step",
        f"compose-transforms --b-is-affine=true ark:{split}/fmllr.step ark:{split}/fmllr"
        f" ark:{split}/fmllr.new",
        f"mv {split}/fmllr.new {split}/fmllr",
    ]
