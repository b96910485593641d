"""A second stream made from the synthetic corpus's true phone times, with a known lag."""

import zlib

import numpy as np

RATE = 100
VALUES = 6
SMALL = 'base = "monophone"\nmax_gaussians = 2\n'


def _targets(phone):
    """The values at a phone's start and at its end."""
    return np.random.default_rng(zlib.crc32(phone.encode())).normal(0, 1, (2, VALUES))


def phone_lags(words, lags):
    """Phones × (start, end), in seconds. `lags` is one number, or one for each word.

    Two words that touch share a boundary, which moves by the mean of their lags.
    """
    phones = [phone for word in words for phone in word.phones]
    own = np.repeat(np.broadcast_to(lags, len(words)), [len(word.phones) for word in words])
    moves = np.column_stack((own, own)).astype(float)
    for at in range(1, len(phones)):
        if phones[at].start - phones[at - 1].end < 0.1:
            moves[at - 1, 1] = moves[at, 0] = (own[at - 1] + own[at]) / 2
    return moves


def coils(words, seconds, lags=0.0):
    """Frames × (time and values): a glide through each phone, rest in pauses, and some noise."""
    times = (np.arange(round(seconds * RATE)) + 0.5) / RATE
    values = np.random.default_rng(len(times)).normal(0, 0.2, (len(times), VALUES))
    phones = [phone for word in words for phone in word.phones]
    for phone, (early, late) in zip(phones, phone_lags(words, lags), strict=True):
        share = (times - phone.start - early) / (phone.end + late - phone.start - early)
        inside, (first, last) = (share >= 0) & (share < 1), _targets(phone.phone)
        values[inside] += first + share[inside, None] * (last - first)
    return np.column_stack((times, values))
