"""Beam search by the rules of transformers 4.33, the version that VBench pins.

Later versions count a text's length differently, and so pick other captions.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

BEAMS = 3
MIN_LENGTH, MAX_LENGTH = 10, 30  # in tokens, the prompt included

# Takes, for each of b beams, its ids so far, its text's number, and the row of the previous call
# that it continues. Gives the next token's log-probabilities [b, vocabulary].
Step = Callable[[list[list[int]], list[int], list[int]], Tensor]


class Finished(NamedTuple):
    """Ids without the end mark, and their summed log-probability over their number."""

    score: float
    ids: list[int]


class _Beam(NamedTuple):
    ids: list[int]
    logprob: float
    parent: int


def search(step: Step, prompt: Sequence[int], count: int, end: int) -> list[Finished]:
    """The best continuation of `prompt` for each of `count` texts, searched side by side."""
    running = {text: [_Beam(list(prompt), 0.0, text)] for text in range(count)}
    finished: list[list[Finished]] = [[] for _ in range(count)]
    for length in range(len(prompt), MAX_LENGTH):
        beams = [beam for group in running.values() for beam in group]
        texts = [text for text, group in running.items() for _ in group]
        logprobs = step([beam.ids for beam in beams], texts, [beam.parent for beam in beams])
        totals = logprobs + logprobs.new_tensor([beam.logprob for beam in beams])[:, None]
        if length < MIN_LENGTH:
            totals[:, end] = -torch.inf
        # Twice the beams, so that enough go on even if every beam could end here.
        best, places = totals.view(len(running), -1).topk(2 * BEAMS)

        for text, sums, cells in zip(list(running), best.tolist(), places.tolist(), strict=True):
            first_row = texts.index(text)
            going = []
            for rank, (total, cell) in enumerate(zip(sums, cells, strict=True)):
                offset, token = divmod(cell, totals.shape[1])
                row = first_row + offset
                if token != end:
                    going.append(_Beam([*beams[row].ids, token], total, row))
                elif rank < BEAMS:
                    finished[text].append(Finished(total / length, beams[row].ids))
            running[text] = going[:BEAMS]
            if _settled(finished[text], sums[0] / (length + 1)):
                del running[text]
        if not running:
            break

    for text, group in running.items():
        finished[text] += [Finished(beam.logprob / MAX_LENGTH, beam.ids) for beam in group]
    return [max(candidates) for candidates in finished]


def _settled(finished: list[Finished], best_running: float) -> bool:
    return sum(candidate.score >= best_running for candidate in finished) >= BEAMS
