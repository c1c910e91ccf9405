"""Three ways to run the sampler's loop, with one result: as written, flattened, or compiled.

Each is quicker a step and slower to start than the one before.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from refimpl.fast import flat
from refimpl.learners.sampler import Sampler

WORTH_FLATTENING = 1000  # steps; it takes a few milliseconds, once in a process
WORTH_COMPILING = 2 * 10**6  # steps that take Python about as long as numba takes to start
STRETCH = 2**22  # compiled steps between returns to Python, which alone can see Ctrl-C

BLOCK = 1024  # random numbers drawn at a time
NEVER = -1


def run(
    sampler: Sampler,
    steps: int,
    last_step: int,
    last_episode: int,
    generator: np.random.Generator,
    worth_compiling: float,
) -> None:
    """`sampler.run`, in the build that suits its length.

    The length of a run that counts episodes is not known, so it moves up as it goes.
    """
    first, stop = sampler.steps, sampler.steps + steps
    pairs = sampler.first_pair[-1]
    worth_flattening = WORTH_FLATTENING + pairs  # taking the sampler apart reads its offsets
    least = steps if last_episode == NEVER else min(steps, last_episode - sampler.episodes)
    while (left := stop - sampler.steps) and sampler.episodes != last_episode:
        length = max(least, sampler.steps - first)
        if length >= worth_compiling:
            from refimpl.fast import compiled

            stretch = min(left, max(STRETCH, 64 * pairs))
            room = 2 * stretch + pairs  # a step appends to a list twice at most
            compiled.run(sampler.run, stretch, last_step, last_episode, generator, room=room)
            continue
        with prefetched(generator) as draws:
            stretch = min(left, max(length, worth_flattening))
            if length >= worth_flattening:
                flat.run(sampler.run, stretch, last_step, last_episode, draws)
            else:
                sampler.run(stretch, last_step, last_episode, draws)


@contextmanager
def prefetched(generator: np.random.Generator) -> Iterator[Iterator[float]]:
    """The numbers that `generator.random()` would give, drawn in blocks. The rest are put back."""
    block: Iterator[float] = iter(())

    def blocks() -> Iterator[Iterator[float]]:
        nonlocal block
        while True:
            yield (block := iter(generator.random(BLOCK).data))

    yield chain.from_iterable(blocks())
    assert isinstance(generator.bit_generator, np.random.PCG64)
    generator.bit_generator.advance(-len([*block]))
