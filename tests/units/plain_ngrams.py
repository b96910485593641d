"""Kneser-Ney and an ARPA reader in plain Python, which share no code with the product."""

import math
from collections import Counter, defaultdict


class KneserNey:
    def __init__(self, sentences, order, vocabulary, unknown=None):
        self.order, self.unknown, self.vocabulary = order, unknown, [*vocabulary, "</s>"]
        seen = Counter()
        for sentence in sentences:
            padded = ("<s>", *sentence, "</s>")
            for stop in range(2, len(padded) + 1):
                seen.update(padded[start:stop] for start in range(max(stop - order, 0), stop))
        self.singletons = max(sum(seen[word,] == 1 for word in vocabulary), 1)
        counts = Counter(gram[1:] for gram in seen if len(gram) > 1)
        counts.update({g: n for g, n in seen.items() if len(g) == order or g[0] == "<s>"})
        self.after = defaultdict(dict)
        for gram, count in counts.items():
            self.after[gram[:-1]][gram[-1]] = count
        self.discounts = [
            _discounts(Counter(n for gram, n in counts.items() if len(gram) == size + 1))
            for size in range(order)
        ]

    def probability(self, history, word):
        history = tuple(history)[max(len(history) - self.order + 1, 0) :]
        counts, discounts = self.after.get(history), self.discounts[len(history)]
        if not counts:
            return self.probability(history[1:], word)
        freed = sum(discounts[min(count, 3)] for count in counts.values())
        if history:
            lower = self.probability(history[1:], word)
        elif self.unknown is None:
            lower = 1 / len(self.vocabulary)
        else:
            share = min(self.singletons / freed, 0.9)
            lower = share if word == self.unknown else (1 - share) / (len(self.vocabulary) - 1)
        count = counts.get(word, 0)
        return (count - discounts[min(count, 3)] + freed * lower) / sum(counts.values())

    def score(self, sentence):
        padded = ("<s>", *sentence, "</s>")
        return sum(math.log(self.probability(padded[:i], padded[i])) for i in range(1, len(padded)))


def _discounts(n):
    if all(n[k] for k in (1, 2, 3, 4)):
        y = n[1] / (n[1] + 2 * n[2])
        found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


class PlainArpa:
    def __init__(self, lines):
        self.weights, self.backoffs, self.order = {}, {}, 0
        for fields in map(str.split, lines):
            if len(fields) == 1 and fields[0].endswith("-grams:"):
                self.order += 1
            elif self.order and len(fields) > self.order:
                gram = " ".join(fields[1 : self.order + 1])
                self.weights[gram] = float(fields[0])
                if len(fields) > self.order + 1:
                    self.backoffs[gram] = float(fields[-1])

    def log10(self, history, word):
        if (gram := " ".join([*history, word])) in self.weights:
            return self.weights[gram]
        return self.backoffs.get(" ".join(history), 0) + self.log10(history[1:], word)

    def score(self, sentence):
        padded = ["<s>", *(word if word in self.weights else "<unk>" for word in sentence), "</s>"]
        return math.log(10) * sum(
            self.log10(padded[max(at - self.order + 1, 0) : at], padded[at])
            for at in range(1, len(padded))
        )
