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
MODEL = "mono/final.mdl"
ACOUSTIC_SCALE = "--acoustic-scale=0.083333"
SEARCH = f"--beam=13 --max-active=7000 {ACOUSTIC_SCALE} --allow-partial=true"
LATTICE_SEARCH = f"{SEARCH} --lattice-beam=6"
WIDE_SEARCH = f"--beam=24 --max-active=7000 {ACOUSTIC_SCALE} --allow-partial=true --lattice-beam=10"
ALIGN = "gmm-align-compiled --transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
DELTAS = "add-deltas ark:- ark:-"


def compile_lang() -> list[str]:
    return [_compile("lang/L", "olabel")]


def extract_features(split: str) -> list[str]:
    return [
        f"compute-mfcc-feats --use-energy=false scp:{split}/wav.scp ark:-"
        f" | copy-feats --compress=true ark:- ark,scp:{split}/mfcc.ark,{split}/feats.scp",
        f"compute-cmvn-stats --spk2utt=ark:{split}/spk2utt scp:{split}/feats.scp"
        f" ark:{split}/cmvn.ark",
    ]


def train() -> list[str]:
    features = read_features("train", DELTAS)
    sample = read_features("train", DELTAS, "subset-feats --n=10 ark:- ark:-")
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
                f"{ALIGN} --beam={beam} --retry-beam={4 * beam}"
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
    return [*lines, f"mv mono/{PASSES}.mdl {MODEL}"]


def build_graph(stage: str, graph: str) -> list[str]:
    """From the text files in the folder `graph` to its HCLG.fst."""
    model = f"{stage}/final.mdl"
    width = 1 if stage == "mono" else 3
    return [
        _compile(f"{graph}/L_disambig", "olabel"),
        _compile(f"{graph}/G", "ilabel"),
        f"fsttablecompose {graph}/L_disambig.fst {graph}/G.fst | fstdeterminizestar --use-log=true"
        f" | fstminimizeencoded | fstpushspecial | fstarcsort --sort_type=ilabel > {graph}/LG.fst",
        f"fstcomposecontext --context-size={width} --central-position={width // 2}"
        f" --read-disambig-syms={graph}/disambig.int {graph}/contexts {graph}/LG.fst"
        f" | fstarcsort --sort_type=ilabel > {graph}/CLG.fst",
        f"make-h-transducer --transition-scale=1 --disambig-syms-out={graph}/H-disambig.int"
        f" {graph}/contexts {stage}/tree {model} > {graph}/H.fst",
        f"fsttablecompose {graph}/H.fst {graph}/CLG.fst | fstdeterminizestar --use-log=true"
        f" | fstrmsymbols {graph}/H-disambig.int | fstrmepslocal | fstminimizeencoded"
        f" | add-self-loops --self-loop-scale=0.1 --reorder=true {model}"
        f" | fstconvert --fst_type=const > {graph}/HCLG.fst",
    ]


def decode(graph: str) -> list[str]:
    """From the test audio to word numbers on standard output."""
    return [
        *extract_features("test"),
        f"gmm-decode-faster {SEARCH} {MODEL} {graph}/HCLG.fst {read_features('test', DELTAS)}"
        " ark,t:-",
    ]


def make_lattices(graph: str, search: str = LATTICE_SEARCH) -> list[str]:
    return [
        *extract_features("test"),
        f"gmm-latgen-faster {search} {MODEL} {graph}/HCLG.fst {read_features('test', DELTAS)}"
        " ark:lattices",
    ]


def best_paths(weight: int = 12, penalty: float = 0) -> list[str]:
    """From the lattices to word numbers on standard output."""
    return [
        f"lattice-scale --inv-acoustic-scale={weight} ark:lattices ark:-"
        f" | lattice-add-penalty --word-ins-penalty={penalty} ark:- ark:-"
        " | lattice-best-path ark:- ark,t:-"
    ]


def best_lists(count: int) -> list[str]:
    """The same for several distinct texts, whose ids end in -1, -2 and so on."""
    return [
        f"lattice-to-nbest {ACOUSTIC_SCALE} --n={count} ark:lattices ark:-"
        " | nbest-to-linear ark:- ark:/dev/null ark,t:-"
    ]


def read_features(split: str, *filters: str, in_order: bool = True) -> str:
    """A program's argument for the features. One that goes by speaker asks for any order."""
    mean = f"apply-cmvn --utt2spk=ark:{split}/utt2spk ark:{split}/cmvn.ark scp:{split}/feats.scp"
    return f"'ark{',s,cs' * in_order}:{' | '.join([f'{mean} ark:-', *filters])} |'"


def _compile(name: str, order: str) -> str:
    return f"fstcompile {name}.txt | fstarcsort --sort_type={order} > {name}.fst"
