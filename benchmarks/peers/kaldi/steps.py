"""Kaldi's monophone system as lines of shell, with the default settings of its standard recipes.

Features: 13 MFCC (C0 in place of energy), stored compressed; each speaker's mean is removed and
two orders of deltas are added whenever they are read. Training: a flat start from equal
alignments, then Viterbi passes, 40 in all, growing towards 1,000 Gaussians over the first 30.
Decoding: beam 13, at most 7,000 states, acoustic scale 1/12.

The recipes also check their inputs, gzip graphs and alignments, and print diagnostics. All that
is left out, which can only shorten Kaldi's times.
"""

PASSES = 40
GROWING_PASSES = 30
GAUSSIANS = 1000
REALIGNED = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
MODEL = f"mono/{PASSES}.mdl"
SEARCH = "--beam=13 --max-active=7000 --acoustic-scale=0.083333 --allow-partial=true"


def compile_lang() -> list[str]:
    def build(name: str, inputs: str, order: str) -> str:
        return (
            f"fstcompile --isymbols=lang/{inputs}.txt --osymbols=lang/words.txt lang/{name}.txt"
            f" | fstarcsort --sort_type={order} > lang/{name}.fst"
        )

    return [
        build("L", "phones", "olabel"),
        build("L_disambig", "phones", "olabel"),
        build("G", "words", "ilabel"),
    ]


def extract_features(split: str) -> list[str]:
    return [
        f"compute-mfcc-feats --use-energy=false scp:{split}/wav.scp ark:-"
        f" | copy-feats --compress=true ark:- ark,scp:{split}/mfcc.ark,{split}/feats.scp",
        f"compute-cmvn-stats --spk2utt=ark:{split}/spk2utt scp:{split}/feats.scp"
        f" ark:{split}/cmvn.ark",
    ]


def train() -> list[str]:
    features = _features("train")
    sample = _features("train", then=" subset-feats --n=10 ark:- ark:- |")
    lines = [
        *extract_features("train"),
        "mkdir mono",
        f"gmm-init-mono --shared-phones=lang/sets.int --train-feats={sample}"
        " lang/topo 39 mono/0.mdl mono/tree",
        "first=$(gmm-info mono/0.mdl | awk '/gaussians/ {print $NF}')",
        f"growth=$((({GAUSSIANS} - first) / {GROWING_PASSES}))",
        "compile-train-graphs mono/tree mono/0.mdl lang/L.fst ark:train/text.int ark:mono/graphs",
        f"align-equal-compiled ark:mono/graphs {features} ark:mono/alignments",
    ]
    for number in range(PASSES):
        model = f"mono/{number}.mdl"
        if number in REALIGNED:
            beam = 6 if number == 1 else 10
            lines.append(
                "gmm-align-compiled --transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
                f" --beam={beam} --retry-beam={4 * beam}"
                f" {model} ark:mono/graphs {features} ark:mono/alignments"
            )
        grown = min(max(number - 1, 0), GROWING_PASSES)
        # Equal alignments give a rare phone too few frames for the default threshold.
        threshold = "--min-gaussian-occupancy=3" if number == 0 else ""
        lines += [
            f"gmm-acc-stats-ali {model} {features} ark:mono/alignments mono/statistics",
            f"gmm-est {threshold} --power=0.25 --mix-up=$((first + growth * {grown}))"
            f" {model} mono/statistics mono/{number + 1}.mdl",
        ]
    return lines


def build_graph() -> list[str]:
    return [
        "fsttablecompose lang/L_disambig.fst lang/G.fst | fstdeterminizestar --use-log=true"
        " | fstminimizeencoded | fstpushspecial | fstarcsort --sort_type=ilabel > mono/LG.fst",
        "fstcomposecontext --context-size=1 --central-position=0"
        " --read-disambig-syms=lang/disambig.int mono/contexts mono/LG.fst"
        " | fstarcsort --sort_type=ilabel > mono/CLG.fst",
        "make-h-transducer --transition-scale=1 --disambig-syms-out=mono/disambig.int"
        f" mono/contexts mono/tree {MODEL} > mono/H.fst",
        "fsttablecompose mono/H.fst mono/CLG.fst | fstdeterminizestar --use-log=true"
        " | fstrmsymbols mono/disambig.int | fstrmepslocal | fstminimizeencoded"
        f" | add-self-loops --self-loop-scale=0.1 --reorder=true {MODEL}"
        " | fstconvert --fst_type=const > mono/HCLG.fst",
    ]


def decode() -> list[str]:
    """From the test audio to word numbers on standard output."""
    return [
        *extract_features("test"),
        f"gmm-decode-faster {SEARCH} {MODEL} mono/HCLG.fst {_features('test')} ark,t:-",
    ]


def make_lattices() -> list[str]:
    return [
        *extract_features("test"),
        f"gmm-latgen-faster {SEARCH} --lattice-beam=6"
        f" {MODEL} mono/HCLG.fst {_features('test')} ark:mono/lattices",
    ]


def best_paths(weight: int, penalty: float) -> list[str]:
    """From the lattices to word numbers on standard output."""
    return [
        f"lattice-scale --inv-acoustic-scale={weight} ark:mono/lattices ark:-"
        f" | lattice-add-penalty --word-ins-penalty={penalty} ark:- ark:-"
        " | lattice-best-path ark:- ark,t:-"
    ]


def _features(split: str, then: str = "") -> str:
    return (
        f"'ark,s,cs:apply-cmvn --utt2spk=ark:{split}/utt2spk ark:{split}/cmvn.ark"
        f" scp:{split}/feats.scp ark:- | add-deltas ark:- ark:- |{then}'"
    )
