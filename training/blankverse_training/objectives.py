"""The two losses. Each takes one query a row, and the word that it should find."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid

PAPER_NEGATIVES = 20
_SHARED_NEGATIVES = 768


def noise_distribution(frequency: Tensor) -> Tensor:
    """P(w') of the paper's section 4.1, from which negative examples are drawn."""
    weights = frequency**0.75
    return weights / weights.sum()


def equation_2(queries: Tensor, answers: Tensor, negatives: Tensor) -> Tensor:
    """The paper's loss E for (blanks, x) queries and answers, and (blanks, S, x) negatives."""
    attraction = logsigmoid((answers * queries).sum(dim=1))
    repulsion = logsigmoid(-(negatives @ queries.unsqueeze(2))).sum(dim=(1, 2))
    return -attraction - repulsion


def sampled_softmax(
    queries: Tensor, answers: Tensor, vectors: Tensor, bias: Tensor, frequency: Tensor
) -> Tensor:
    """Cross-entropy over the batch's own answers and a shared draw of negatives.

    Taking off each candidate's log chance of being among them (the log-Q correction) makes the
    logits those of a softmax over all words.
    """
    noise = noise_distribution(frequency)
    drawn = torch.multinomial(noise, _SHARED_NEGATIVES, replacement=True)
    candidates, places = torch.unique(torch.cat([answers, drawn]), return_inverse=True)
    expected = len(answers) * frequency / frequency.sum() + _SHARED_NEGATIVES * noise
    log_chance = torch.log(-torch.expm1(-expected[candidates]))
    logits = torch.addmm(bias[candidates] - log_chance, queries, vectors[candidates].T)
    return cross_entropy(logits, places[: len(answers)], reduction="none")
