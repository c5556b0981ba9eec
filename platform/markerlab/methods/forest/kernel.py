"""Growing and walking classification trees.

A node holds w draws, c of them cases. Sending w' draws and c' cases left lowers the Gini impurity, summed
over draws, by 2 / w times the gain (c' w - c w')^2 / (w' (w - w')).

No node sorts. Its rows are tallied by their rank in the whole training set, and the ranks that occur are read
back in order from a bitmap. A second bitmap marks the words of the first that are in use.

A tree is three arrays with an entry per node. A row moves on by `step` nodes if its `feature` is at most
`value`, and by one more if not. A leaf has a step of 0, and its `value` is its share of cases.
"""

import numpy as np

from markerlab.arrays import Flags, Floats, Ints
from markerlab.compiled import kernel

PAST_MIDWAY = 0.5 + 1e-9
"""A value midway between two training values goes left in any unit, however its last digit is rounded."""
MULTIPLIER, INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # Knuth's MMIX
HALF = np.uint64(32)


@kernel
def _lowest_bit(word: int) -> int:
    """Its position, read from the exponent of a float."""
    return int(np.float64(word & -word).view(np.int64) >> 52 & 2047) - 1023


@kernel
def _best_cut(
    ranks: Ints, bag: Ints, draws: int, cases: int, min_leaf: int, tally: Ints, fine: Ints, coarse: Ints
) -> tuple[float, int, int, bool]:
    """One feature's best gain (-1 if no cut is allowed), the ranks either side, and whether it varies.

    `tally` and the bitmaps come and go empty.
    """
    for i in range(len(bag)):
        rank = ranks[bag[i, 0]]
        if not tally[rank, 0]:
            fine[rank >> 6] |= 1 << (rank & 63)
            coarse[rank >> 12] |= 1 << (rank >> 6 & 63)
        tally[rank, 0] += 1
        tally[rank, 1] += bag[i, 1]
        tally[rank, 2] += bag[i, 2]
    best, below, above, last, varies = -1.0, 0, 0, 0, False
    rows = left = left_cases = 0
    for block in range(len(coarse)):
        while coarse[block]:
            word = 64 * block + _lowest_bit(coarse[block])
            coarse[block] &= coarse[block] - 1
            bits, fine[word] = fine[word], 0
            while bits:
                level = 64 * word + _lowest_bit(bits)
                bits &= bits - 1
                if min_leaf <= rows <= len(bag) - min_leaf:
                    gain = float(left_cases * draws - cases * left) ** 2 / (left * (draws - left))
                    if gain > best:
                        best, below, above = gain, last, level
                last, varies = level, rows > 0
                rows += tally[level, 0]
                left += tally[level, 1]
                left_cases += tally[level, 2]
                tally[level, 0] = tally[level, 1] = tally[level, 2] = 0
    return best, below, above, varies


@kernel
def _divide(values: Floats, ranks: Ints, bag: Ints, below: int, above: int, spare: Ints) -> tuple[int, float]:
    """Move the left rows first, keeping each side in order. Gives their number and the threshold."""
    left = right = low_row = high_row = 0
    for i in range(len(bag)):
        row = bag[i, 0]
        rank = ranks[row]
        low_row, high_row = row if rank == below else low_row, row if rank == above else high_row
        for k in range(3):  # writing to both sides spares a branch that cannot be predicted
            bag[left, k] = spare[right, k] = bag[i, k]
        left += rank <= below
        right += rank > below
    for i in range(right):
        for k in range(3):
            bag[left + i, k] = spare[i, k]
    low, high = values[low_row], values[high_row]
    threshold = low * (1 - PAST_MIDWAY) + high * PAST_MIDWAY
    return left, threshold if low <= threshold < high else low


@kernel
def grow(
    X: Floats,
    ranks: Ints,
    case: Flags,
    counts: Ints,
    limits: tuple[int, int, int, int],
    state: np.uint64,
    importance: Floats,
) -> tuple[Ints, Ints, Floats]:
    """The tree for rows drawn `counts` times. Adds each feature's fall in impurity to `importance`."""
    max_features, min_leaf, min_split, max_depth = limits
    n, width = X.shape
    bag, size = np.empty((n, 3), np.uint32), 0  # each row drawn: its position, draws, and draws as a case
    for row in range(n):
        bag[size, 0], bag[size, 1], bag[size, 2] = row, counts[row], counts[row] * case[row]
        size += counts[row] > 0
    spare, tally = np.empty((size, 3), np.uint32), np.zeros((n, 3), np.uint32)
    fine, coarse = np.zeros(n // 64 + 1, np.int64), np.zeros(n // 4096 + 1, np.int64)
    step, feature, value = np.zeros(2 * size, np.int32), np.zeros(2 * size, np.int32), np.empty(2 * size)
    order = np.arange(width)
    pending, nodes = [(0, 0, size, 0)], 1
    while pending:
        node, start, end, depth = pending.pop()
        here, draws, cases = bag[start:end], 0, 0
        for i in range(len(here)):
            draws += here[i, 1]
            cases += here[i, 2]
        value[node] = cases / draws
        if cases == 0 or cases == draws or depth >= max_depth or len(here) < min_split:
            continue
        best, chosen, below, above, any_varies = -1.0, 0, 0, 0, False
        for tried in range(width):
            if tried >= max_features and any_varies:
                break
            state = state * MULTIPLIER + INCREMENT
            pick = tried + np.int64((state >> HALF) * np.uint64(width - tried) >> HALF)
            order[tried], order[pick] = order[pick], order[tried]
            gain, low, high, varies = _best_cut(
                ranks[order[tried]], here, draws, cases, min_leaf, tally, fine, coarse
            )
            any_varies |= varies
            if gain > best:
                best, chosen, below, above = gain, order[tried], low, high
        if best >= 0:
            left, value[node] = _divide(X[:, chosen], ranks[chosen], here, below, above, spare)
            step[node], feature[node] = nodes - node, chosen
            importance[chosen] += 2 * best / draws
            pending.append((nodes + 1, start + left, end, depth + 1))
            pending.append((nodes, start, start + left, depth + 1))
            nodes += 2
    return step[:nodes].copy(), feature[:nodes].copy(), value[:nodes].copy()


@kernel
def add_votes(
    X: Floats, rows: Ints, roots: Ints, step: Ints, feature: Ints, value: Floats, votes: Floats
) -> bool:
    """Add each tree's leaf to these rows' votes. False if a walk would leave the arrays or go backwards."""
    for root in roots:
        for row in rows:
            node = root
            while 0 <= node < len(step) and step[node] > 0 and 0 <= feature[node] < X.shape[1]:
                node += step[node] + (X[row, feature[node]] > value[node])
            if not (0 <= node < len(step) and step[node] == 0 and 0 <= value[node] <= 1):
                return False
            votes[row] += value[node]
    return True
