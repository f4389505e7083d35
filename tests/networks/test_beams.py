"""Beam search on made-up language models of six tokens."""

import pytest
import torch

from reelscore.networks.tag2text import beams

END = 0
PROMPT = [5, 5, 5, 5]


def model(seeds, end_bonus=0.0):
    """Logits that depend on a text's seed, its length and its last token."""
    tables = [torch.randn(30, 6, 6, generator=torch.Generator().manual_seed(s)) for s in seeds]

    def step(ids, texts, parents):
        logits = torch.stack([tables[t][len(i), i[-1]] for i, t in zip(ids, texts, strict=True)])
        logits[:, END] += end_bonus
        return logits.log_softmax(dim=1)

    return step


def test_a_text_that_would_end_at_once_runs_to_the_minimum_length():
    [best] = beams.search(model([0], end_bonus=20), PROMPT, 1, END)
    assert len(best.ids) == beams.MIN_LENGTH
    assert END not in best.ids


def test_a_text_that_never_ends_is_cut_at_the_maximum_length():
    [best] = beams.search(model([0], end_bonus=-50), PROMPT, 1, END)
    assert len(best.ids) == beams.MAX_LENGTH


def test_texts_searched_together_equal_each_alone():
    together = beams.search(model(range(8)), PROMPT, 8, END)
    alone = [beams.search(model([seed]), PROMPT, 1, END)[0] for seed in range(8)]
    assert len({len(best.ids) for best in alone}) > 1
    assert [best.ids for best in together] == [best.ids for best in alone]
    assert [best.score for best in together] == pytest.approx([best.score for best in alone])
