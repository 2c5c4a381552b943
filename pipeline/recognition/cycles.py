"""The cycles in a stretch of movement: swings there and back along its main direction, whatever their pace."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.kernels import kernel

_LAG = 3
"""Directions are measured over this many rows, which is about a quarter of a second."""
_SLACK = 0.5
"""A cycle is two swings, and counts once no more than this much of one is missing."""


@kernel
def find_cycles(shifts: Floats, min_swing: float, reversal: float) -> tuple[Ints, float, float]:
    """The cycles, the usual swing, and the main direction's share of all movement.

    `shifts`, shape (row, coordinate), are from one row to the next. Each cycle is a pair of rows: where it counts as
    complete, and where that swing ends. A swing ends on going back by `reversal` times the usual swing.
    """
    signal, share = _along_main_direction(shifts)
    turns, usual = _turns(signal, min_swing), 0.0
    for _ in range(2):
        usual = _usual_swing(signal, turns)
        turns = _turns(signal, max(min_swing, reversal * usual))
    ends, count, done = np.empty((len(turns), 2), np.int64), 0, 0.0
    for index in range(1, len(turns)):
        first, last = turns[index - 1], turns[index]
        swing = abs(signal[last] - signal[first])
        # Only the first and last swings can be unfinished.
        whole = swing
        if index in (1, len(turns) - 1):
            whole = usual
            for near in range(max(index - 2, 1), min(index + 3, len(turns))):
                if 1 < near < len(turns) - 1:
                    whole = min(whole, abs(signal[turns[near]] - signal[turns[near - 1]]))
            whole = max(whole, swing)
        for row in range(first, last + 1):
            if done + abs(signal[row] - signal[first]) / whole >= 2 * (count + 1) - _SLACK:
                ends[count, 0], ends[count, 1], count = row, last, count + 1
        done += swing / whole
    return ends[:count], usual, share


@kernel
def _along_main_direction(shifts: Floats) -> tuple[Floats, float]:
    """The place along the first principal component of the moves, and that component's share of them."""
    rows, columns = shifts.shape
    moves, axis, longest = np.zeros((rows, columns), np.float32), np.zeros(columns, np.float32), 0.0
    total = 1e-12
    for row in range(rows):
        move = moves[row]
        for earlier in range(max(row - _LAG + 1, 0), row + 1):
            for column in range(columns):
                move[column] += shifts[earlier, column]
        # The root of its length keeps one jerk from outweighing many even moves.
        length = np.sqrt(_dot(move, move))
        scale = 1 / np.sqrt(length + 1e-9)
        for column in range(columns):
            move[column] *= scale
        total += length
    for row in range(0, rows, rows // 16 + 1):
        # The search starts from the move that most others share.
        support = 0.0
        for other in range(0, rows, rows // 32 + 1):
            support += _dot(moves[row], moves[other]) ** 2
        if support > longest:
            longest, axis = support, moves[row].copy()
    explained = 0.0
    for _ in range(6):
        turned = np.zeros(columns, np.float32)
        for row in range(rows):
            along = _dot(moves[row], axis)
            for column in range(columns):
                turned[column] += along * moves[row, column]
        explained = np.sqrt(_dot(turned, turned))
        for column in range(columns):
            axis[column] = turned[column] / (explained + 1e-12)
    signal, place = np.empty(rows, np.float32), 0.0
    for row in range(rows):
        place += _dot(shifts[row], axis)
        signal[row] = place
    return signal, explained / total


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@kernel
def _turns(signal: Floats, reversal: float) -> Ints:
    """The rows of the alternate highs and lows that are at least `reversal` apart."""
    turns, count, low, high, direction = np.empty(len(signal) + 1, np.int64), 0, 0, 0, 0
    for row in range(len(signal)):
        low, high = row if signal[row] < signal[low] else low, row if signal[row] > signal[high] else high
        if direction <= 0 and signal[row] - signal[low] >= reversal:
            turns[count], count, direction, high = low, count + 1, 1, row
        elif direction >= 0 and signal[high] - signal[row] >= reversal:
            turns[count], count, direction, low = high, count + 1, -1, row
    turns[count] = high if direction > 0 else low
    return turns[: count + 1]


@kernel
def _usual_swing(signal: Floats, turns: Ints) -> float:
    """The median of the swings, each weighted by its own length, so that many small tremors count for little."""
    swings = [abs(signal[turns[index]] - signal[turns[index - 1]]) for index in range(1, len(turns))]
    half, usual = sum(swings) / 2, 0.0
    for swing in swings:
        if swing > usual and sum([other for other in swings if other >= swing]) >= half:
            usual = swing
    return usual
