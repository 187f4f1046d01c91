"""Memory-based learning as it is defined, with no regard for speed. A row ends in its outcome."""

from collections import Counter
from itertools import pairwise
from math import exp, log2, sqrt

EPSILON = 2**-52


def entropy(counts):
    return -sum(n / sum(counts) * log2(n / sum(counts)) for n in counts if n)


def weight(values, outcomes, weighting):
    by_value, by_outcome, size = Counter(values), Counter(outcomes), len(values)
    cells = Counter(zip(values, outcomes, strict=True))
    if weighting == "none":
        return 1.0
    if weighting in ("ig", "gr"):
        rows = ((entropy([cells[v, o] for o in by_outcome]), n) for v, n in by_value.items())
        left = sum(within * n / size for within, n in rows)
        gain, split = max(0, entropy(by_outcome.values()) - left), entropy(by_value.values())
        return gain if weighting == "ig" else gain / split if split else 0.0
    expected = {(v, o): m * n / size for v, n in by_value.items() for o, m in by_outcome.items()}
    chi_square = sum(
        (e - cells[cell]) * (e - cells[cell]) / e if cells[cell] else e
        for cell, e in expected.items()
    )
    freedom = min(len(by_value), len(by_outcome)) - 1
    return chi_square if weighting == "chi2" else chi_square / (size * freedom) if freedom else 0.0


def binned(values, bins, binning):
    numbers = sorted(set(map(float, values)))
    if binning == "equal":
        low, span = numbers[0], numbers[-1] - numbers[0]
        return [min(int((float(value) - low) / span * bins), bins - 1) for value in values]
    each, spare = divmod(len(numbers), bins)
    dealt = [place for place in range(bins) for _ in range(each + (place < spare))]
    return [dealt[numbers.index(float(value))] for value in values]


def edit_distance(a, b):
    cell = {(i, 0): i for i in range(len(a) + 1)} | {(0, j): j for j in range(len(b) + 1)}
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            ways = [cell[i - 1, j] + 1, cell[i, j - 1] + 1, cell[i - 1, j - 1] + (x != y)]
            if i > 2 and j > 2:
                ways.append(cell[i - 2, j - 2] + 1 + (a[i - 2] != y) + (x != b[j - 2]))
            cell[i, j] = min(ways)
    return cell[len(a), len(b)]


class Model:
    def __init__(self, rows, weighting="gr", metric="overlap", bins=20, binning="timbl"):
        self.rows, self.metric = rows, metric
        *self.columns, self.outcomes = zip(*rows, strict=True)
        self.frequency = Counter(self.outcomes)
        numeric = metric in ("numeric", "euclidean")
        columns = [binned(c, bins, binning) if numeric else c for c in self.columns]
        self.weights = [weight(column, self.outcomes, weighting) for column in columns]
        per_value = [
            weight(column, self.outcomes, "gr") / len(set(values))
            for column, values in zip(columns, self.columns, strict=True)
        ]
        self.order = sorted(range(len(columns)), key=lambda place: -per_value[place])

    def shares(self, place, value):
        outcomes = [row[-1] for row in self.rows if row[place] == value]
        return {o: outcomes.count(o) / len(outcomes) for o in self.frequency if o in outcomes}

    def difference(self, place, x, y):
        if x == y:
            return 0
        if self.metric in ("numeric", "euclidean"):
            numbers, x, y = list(map(float, self.columns[place])), float(x), float(y)
            apart = abs(x - y) if self.metric == "numeric" else sqrt(abs(x * x - y * y))
            return apart / (max(numbers) - min(numbers))
        if self.metric == "levenshtein":
            return edit_distance(x, y)
        if self.metric == "dice":
            a, b = (set(pairwise(v) if min(len(x), len(y)) > 1 else v) for v in (x, y))
            return 1 - 2 * len(a & b) / (len(a) + len(b))
        p, q = self.shares(place, x), self.shares(place, y)
        if self.metric == "overlap" or not p or not q:
            return 1
        if self.metric == "mvdm":
            return sum(abs(p.get(o, 0) - q.get(o, 0)) for o in self.frequency) / 2

        def divergence(p, q):
            def ratio(o):
                return p[o] / q[o] if self.metric == "jeffrey" else 2 * p[o] / (p[o] + q[o])

            return sum(p[o] * log2(ratio(o)) if o in q else p[o] for o in p)

        return (divergence(p, q) + divergence(q, p)) / 2

    def distance(self, item, row, power=1):
        return sum(
            self.difference(place, item[place], row[place]) ** power * self.weights[place]
            for place in self.order
        )

    def rings(self, item, rows):
        rings = []
        for distance, outcome in sorted((self.distance(item, row), row[-1]) for row in rows):
            if not rings or distance - rings[-1][0] >= EPSILON:
                rings.append((distance, Counter()))
            rings[-1][1][outcome] += 1
        return rings

    def votes(self, rings, k, decay):
        nearest, furthest = rings[0][0], rings[k - 1][0] if k <= len(rings) else 1e308
        votes = Counter()
        for distance, counts in rings[:k]:
            factor = {
                "none": 1,
                "inverse": 1 / (distance + EPSILON),
                "linear": 1
                if distance == nearest
                else (furthest - distance) / (furthest - nearest),
                "exponential": exp(-distance) or EPSILON,
            }[decay]
            votes.update({outcome: count * factor for outcome, count in counts.items()})
        return dict(+votes)

    def leaders(self, votes):
        """The outcomes with the most votes. The first of them wins."""
        best = [
            o for o in self.frequency if o in votes and max(votes.values()) - votes[o] < EPSILON
        ]
        return sorted(best, key=lambda outcome: -self.frequency[outcome])

    def ib1(self, item, k=1, decay="none", rows=None, widens_exact=True):
        rows = self.rows if rows is None else rows
        rings = self.rings(item, rows)
        votes = self.votes(rings, k, decay)
        if k == 1 and (exact := Counter(row[-1] for row in rows if row[:-1] == item[:-1])):
            votes, rings[0] = dict(exact), (0, exact)
            if not widens_exact:
                return votes
        wider = self.votes(rings, k + 1, decay)
        return wider if len(self.leaders(votes)) > 1 and len(self.leaders(wider)) == 1 else votes

    def path(self, item):
        """The rows under each node that the item reaches, from the root down."""
        self.order = sorted(range(len(self.weights)), key=lambda place: -self.weights[place])
        nodes = [self.rows]
        for place in self.order:
            if not (below := [row for row in nodes[-1] if row[place] == item[place]]):
                break
            nodes.append(below)
        return nodes

    def igtree(self, item):
        def default(rows):
            return self.leaders(Counter(row[-1] for row in rows))[0]

        def survives(rows, depth, parent):
            values = {row[self.order[depth]] for row in rows} if depth < len(self.order) else ()
            children = ([row for row in rows if row[self.order[depth]] == v] for v in values)
            return default(rows) != parent or any(survives(c, depth + 1, parent) for c in children)

        nodes = self.path(item)
        while len(nodes) > 1 and not survives(nodes[-1], len(nodes) - 1, default(nodes[-2])):
            nodes.pop()
        return dict(Counter(row[-1] for row in nodes[-1]))

    def tribl(self, item, q, k, decay):
        nodes = self.path(item)
        if len(nodes) <= q:
            return dict(Counter(row[-1] for row in nodes[-1]))
        return self.ib1(item, k, decay, nodes[q], widens_exact=False)

    def tribl2(self, item, k, decay):
        nodes = self.path(item)
        complete = len(nodes) == len(item)
        return self.ib1(item, 1 if complete else k, decay, nodes[-1], widens_exact=False)

    def gcm(self, item, sensitivity, r, p):
        sums = Counter()
        for row in self.rows:
            distance = (self.distance(item, row, r) / (sum(self.weights) or 1)) ** (1 / r)
            sums[row[-1]] += exp(-sensitivity * distance**p)
        return dict(sums)
