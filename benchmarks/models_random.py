"""Seeded random process trees, for the benchmarks and tests of reading and search."""

from itertools import count, pairwise

from procmine.models.formats.trees import Block, Leaf
from procmine.models.model import Activity


def random_tree(random, size, operators=("sequence", "sequence", "xor", "and", "loop"), label="Step {}".format):
    """A tree with `size` activities, whose ids are a0, a1 and so on."""
    numbers = count()

    def grow(size):
        if size == 1:
            number = next(numbers)
            return Leaf(f"a{number}", Activity(label(number)))
        cuts = sorted(random.sample(range(1, size), min(size - 1, random.randint(1, 3))))
        parts = [grow(end - start) for start, end in pairwise([0, *cuts, size])]
        operator = random.choice(operators)
        if operator in ("xor", "loop") and random.random() < 0.25:
            parts.append(Block("sequence"))
        return Block(operator, parts)

    return grow(size)
