"""Between the kernels' arrays and the algebra that defines what they must compute."""

import functools

from vymova.automata import LOG, WeightedAutomaton
from vymova.automata.automaton import NON_EMITTING, from_arcs


def as_algebra(automaton, semiring=LOG):
    """An array automaton over LOG or TROPICAL, on its emitting states under their own numbers.

    An observation is one frame's row of scores. Twin arcs and ways through non-emitting states
    are summed into single steps. A path that emits nothing is lost.
    """
    columns = automaton.columns.tolist()
    emitting = [state for state, each in enumerate(columns) if each[0] != NON_EMITTING]
    out = object()

    @functools.cache
    def onward(source):
        """The value of each next emitting state, and of the way `out`."""
        found = {out: semiring.one} if source == len(columns) - 1 else {}
        for arc in range(automaton.first_arc[source], automaton.first_arc[source + 1]):
            target, weight = int(automaton.targets[arc]), float(automaton.weights[arc])
            beyond = {target: semiring.one} if target in emitting else onward(target)
            for state, value in beyond.items():
                found[state] = semiring.plus(found.get(state, semiring.zero), weight + value)
        return {state: value for state, value in found.items() if value != semiring.zero}

    def steps(source):
        return {state: value for state, value in onward(source).items() if state is not out}

    def emission(state):
        return lambda row: sum(float(row[column]) for column in columns[state])

    return WeightedAutomaton(
        semiring,
        start=steps(0),
        transitions={state: steps(state) for state in emitting},
        end={state: onward(state)[out] for state in emitting if out in onward(state)},
        emissions={state: emission(state) for state in emitting},
    )


def as_arrays(weighted, columns_of, streams):
    """The other way: `weighted.states[n]` becomes state n + 1, with `columns_of(state)`."""
    number = {state: at + 1 for at, state in enumerate(weighted.states)}
    arcs = [(0, number[state], value) for state, value in weighted.start.items()]
    for source, row in weighted.transitions.items():
        arcs += [(number[source], number[target], value) for target, value in row.items()]
    arcs += [(number[state], len(number) + 1, value) for state, value in weighted.end.items()]
    silent = [NON_EMITTING] * streams
    columns = [silent, *map(columns_of, weighted.states), silent]
    return from_arcs(columns, *([arc[part] for arc in arcs] for part in range(3)))
