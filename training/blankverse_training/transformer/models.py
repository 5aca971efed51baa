"""The two ways to train a head: on a frozen model's stored states, or together with the model."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, nll_loss

from blankverse_training.models.base import Trainable
from blankverse_training.models.losses import Candidates
from blankverse_training.transformer.batches import NO_WORD, Prompts
from blankverse_training.transformer.head import WordHead
from blankverse_training.transformer.pretrained import Pretrained

_TEACHER_SHARE = 0.75
"""How much of a target is the teacher's prediction. The rest is the writer's word."""


class _Masks(NamedTuple):
    states: Tensor
    answers: Tensor
    among: Candidates


class HeadOnStates(Trainable):
    """It has a sampled softmax. A batch is the numbers of some masks."""

    def __init__(self, head: WordHead, states: Tensor, answers: Tensor) -> None:
        super().__init__()
        self.head, self._states, self._answers = head, states, answers
        self._frequency = 1.0 + answers[answers != NO_WORD].bincount(minlength=len(head.bias))

    def rate_factor(self, parameter: str) -> float:
        return self.head.rate(parameter.removeprefix("head."))

    def share(self, batch: Tensor, part: slice) -> _Masks:
        among = Candidates.around(self._answers[batch], self._frequency)
        states, answers = (
            each[batch[part]].to(self.device) for each in (self._states, self._answers)
        )
        return _Masks(states.float(), answers, Candidates(*(c.to(self.device) for c in among)))

    def forward(self, masks: _Masks) -> Tensor:
        logits = self.head(masks.states, masks.among.words) - masks.among.log_probs
        places = torch.searchsorted(masks.among.words, masks.answers)
        return cross_entropy(logits, places, reduction="none")


class Teacher(NamedTuple):
    """A frozen model's state at every mask, and the head that was fitted to them."""

    states: Tensor
    head: WordHead

    @torch.no_grad()
    def probs(self, masks: Tensor, device: torch.device) -> Tensor:
        logits: Tensor = self.head.to(device)(self.states[masks].to(device).float())
        return logits.softmax(dim=1, dtype=torch.float32)


class _Sample(NamedTuple):
    pieces: Tensor
    answers: Tensor
    teacher_probs: Tensor | None


class FineTuned(Trainable):
    """It has a full softmax, and no dropout."""

    def __init__(
        self,
        body: Pretrained,
        head: WordHead,
        answers: Tensor,
        teacher: Teacher | None,
        rate: float,
    ) -> None:
        """`rate` is the learning rate of the body's layers."""
        super().__init__()
        self.body, self.head = body, head
        self._answers, self._teacher, self._rate = answers, teacher, rate
        # On prompts this short, fused attention gains nothing, and on a CPU it is slower.
        body.model.set_attn_implementation("eager")
        # Only a teacher says enough about a rare word to move its vector.
        head.own.requires_grad_(teacher is not None)
        # Training in several processes fails if a parameter gets no gradient.
        body(body.padded(body.pieces([body.mask_token]))).sum().backward()
        for weights in body.parameters():
            weights.requires_grad_(weights.grad is not None)
        body.zero_grad()

    def rate_factor(self, parameter: str) -> float:
        is_head = parameter.startswith("head.")
        return self.head.rate(parameter.removeprefix("head.")) if is_head else self._rate

    def share(self, batch: Prompts, part: slice) -> _Sample:
        """A process whose part is empty must still run the model, on a prompt with no answers."""
        pieces = self.body.padded(batch.pieces[part] or batch.pieces[:1]).to(self.device)
        masks = torch.tensor([mask for own in batch.masks[part] for mask in own], dtype=torch.int64)
        with self.mixed_precision():
            probs = self._teacher.probs(masks, self.device) if self._teacher else None
        return _Sample(pieces, self._answers[masks].to(self.device), probs)

    def forward(self, sample: _Sample) -> Tensor:
        logits = self.head(self.body.eval()(sample.pieces)[: len(sample.answers)])
        return distillation_loss(logits, sample.answers, sample.teacher_probs)

    def _suits_bfloat16(self) -> bool:
        """A processor with bfloat16 instructions trains a transformer three times as fast."""
        is_cpu = self.device.type == "cpu"
        return torch.cpu._is_avx512_bf16_supported() if is_cpu else super()._suits_bfloat16()


def distillation_loss(logits: Tensor, answers: Tensor, teacher_probs: Tensor | None) -> Tensor:
    """Cross-entropy with the answer and, if there is one, with the teacher's prediction."""
    log_probs = logits.float().log_softmax(dim=1)
    of_answers = nll_loss(log_probs, answers, ignore_index=NO_WORD, reduction="none")
    if teacher_probs is None:
        return of_answers
    # Under mixed precision, `vecdot` would compute this in bfloat16.
    return torch.lerp(of_answers, -(log_probs * teacher_probs).sum(dim=1), _TEACHER_SHARE)
