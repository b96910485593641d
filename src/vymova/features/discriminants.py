"""How well frames tell their states apart, and the directions in which they do so best."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vymova.arrays import Array, Doubles, Ints

_RIDGE = 1e-4


@dataclass(frozen=True)
class Scatter:
    within: Doubles
    """The covariance of frames around their own state's mean."""
    total: Doubles

    @classmethod
    def of(cls, frames: Array, states: Ints) -> Scatter:
        """`frames` should have a spread near 1."""
        centred = frames - frames.mean(axis=0, dtype=np.float64)
        counts = np.bincount(states)
        sums = np.column_stack([np.bincount(states, column) for column in centred.T])
        total = centred.T @ centred / len(frames) + _RIDGE * np.eye(frames.shape[1])
        return cls(total - (sums.T / np.maximum(counts, 1)) @ sums / len(frames), total)

    def part(self, columns: slice) -> Scatter:
        return Scatter(self.within[columns, columns], self.total[columns, columns])

    @property
    def information(self) -> float:
        """What a frame says about its state, in nats, if both are Gaussian."""
        return float(np.linalg.slogdet(self.total)[1] - np.linalg.slogdet(self.within)[1]) / 2

    def projection(self, size: int) -> Doubles:
        """Linear discriminant analysis: columns × `size`, to unit variance within states."""
        whiten = np.linalg.inv(np.linalg.cholesky(self.within))
        _, directions = np.linalg.eigh(whiten @ self.total @ whiten.T)
        best: Doubles = whiten.T @ directions[:, ::-1][:, :size]
        return best
