"""Which stages are kept: all but those that are clearly worse on dev than the best model so far."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from vymova.training.fitted import Fitted

_CLEARLY = 1.5  # times the root of both models' errors


class StageGate:
    """It compares with the best, not the last kept, or small losses could add up."""

    def __init__(self, dev_errors: Callable[[Fitted], int]) -> None:
        self._dev_errors = dev_errors
        self._fewest = math.inf

    def note(self, fitted: Fitted) -> int:
        """Count the errors of a model that later stages must match."""
        errors = self._dev_errors(fitted)
        self._fewest = min(self._fewest, errors)
        return errors

    def choose(self, name: str, before: Fitted, after: Fitted) -> Fitted:
        errors = self.note(after)
        if errors - self._fewest > _CLEARLY * math.sqrt(errors + self._fewest + 1):
            return replace(before, dropped=(*before.dropped, name))
        return replace(after, stages=(*before.stages, name))
