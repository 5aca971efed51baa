"""The one training loop, for every model."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from blankverse.errors import TrainingError
from blankverse_training.data.batches import Step
from blankverse_training.models.base import Trainable
from blankverse_training.settings import Settings
from blankverse_training.train.checkpoint import Best, Checkpoint
from blankverse_training.train.distributed import ProcessGroup

Validate = Callable[[Any], Mapping[str, float]]
"""Gives the model's score for each task. The last task's score chooses the best epoch."""

_CHECKPOINT_SECONDS = 30
_CHECKPOINT_SHARE = 0.01
"""A large model is saved less often, so that saving takes at most this share of the time."""
_REPORT_STEPS = 20
_WARM_UP = 0.01
_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 1.0
_BAR = "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]"


class Steps(Protocol):
    step_words: int
    """How many blanks a full step holds."""

    def steps(self, done: int = 0) -> Iterator[Step[Any]]: ...


@dataclass(frozen=True)
class Run:
    """Where a run keeps its state and its TensorBoard curves, and its processes."""

    checkpoint: Checkpoint | None = None
    logs: Path | None = None
    validate: Validate | None = None
    processes: ProcessGroup = field(default_factory=ProcessGroup)


def fit(model: Trainable, batches: Steps, settings: Settings, run: Run) -> None:
    """Resume from the checkpoint, if there is one. The model ends on the CPU."""
    is_main = run.processes.is_main
    learner = _Learner(model, settings, run.processes, batches.step_words)
    done, best = run.checkpoint.restore(model, learner.optimizer) if run.checkpoint else (0, None)
    save_at, losses = time.monotonic() + _CHECKPOINT_SECONDS, []
    with ExitStack() as stack:
        title = f"Training on {model.device}"
        bar = stack.enter_context(tqdm(desc=title, total=1, bar_format=_BAR, disable=not is_main))
        curves = None
        if run.logs and is_main:
            curves = stack.enter_context(SummaryWriter(run.logs, purge_step=done + 1, flush_secs=9))
        for step in batches.steps(done):
            losses.append(learner.learn(step))
            done, figures = step.number + 1, {}
            if step.ends_epoch or done % _REPORT_STEPS == 0:
                figures = {"train/loss": _mean(losses), "train/rate": learner.rate(step)}
                bar.set_postfix(loss=f"{figures['train/loss']:.3f}", refresh=False)
                bar.update(step.progress - bar.n)
                losses.clear()
            if step.ends_epoch and run.validate and is_main:
                scores = run.validate(model.eval())
                figures |= {f"valid/{task}": score for task, score in scores.items()}
                if settings.keep == "best":
                    best = Best.of(best, model, list(scores.values())[-1])
            for name, value in figures.items() if curves else ():
                curves.add_scalar(name, value, done)  # type: ignore[union-attr]
            if (step.ends_epoch or time.monotonic() > save_at) and run.checkpoint and is_main:
                started = time.monotonic()
                run.checkpoint.save(model, learner.optimizer, done, best)
                took = time.monotonic() - started
                save_at = started + max(_CHECKPOINT_SECONDS, took / _CHECKPOINT_SHARE)
        bar.update(1 - bar.n)
    if best:
        model.load_state_dict(best.weights)
    model.cpu().eval()


class _Learner:
    def __init__(
        self, model: Trainable, settings: Settings, processes: ProcessGroup, step_words: int
    ) -> None:
        self._model, self._settings = model.to(processes.device), settings
        self._plain = settings.optimizer == "adam"
        named = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._weights = list(named.values())
        kinds = defaultdict(list)
        for name, weights in named.items():
            kinds[model.rate_factor(name), weights.ndim == 1].append(weights)
        self._factors = [1.0] if self._plain else [factor for factor, _ in sorted(kinds)]
        groups = [
            {"params": kinds[factor, is_vector], "weight_decay": _WEIGHT_DECAY * (not is_vector)}
            for factor, is_vector in sorted(kinds)
        ]
        self.optimizer = (
            torch.optim.Adam(self._weights, fused=True)
            if self._plain
            else torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        )
        self._losses = DistributedDataParallel(model) if processes.size > 1 else model
        self._rank_slice = slice(processes.rank, None, processes.size)
        # The loss is divided by a full step's words, so that a small batch makes a small update.
        self._scale = processes.size / step_words

    def rate(self, step: Step[Any]) -> float:
        """A short warm-up, then linear decay to zero."""
        shape = min(step.progress / _WARM_UP + 0.01, 1 - step.progress)
        return self._settings.learning_rate * (1 if self._plain else shape)

    def learn(self, step: Step[Any]) -> Tensor:
        """The sum and the number of the step's losses."""
        seeds = np.random.SeedSequence([self._settings.seed, step.number])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        for group, factor in zip(self.optimizer.param_groups, self._factors, strict=True):
            group["lr"] = factor * self.rate(step)
        sample = self._model.train().share(step.batch, self._rank_slice)
        with self._model.mixed_precision():
            losses: Tensor = self._losses(sample)
        total = losses.sum()
        (self._scale * total).backward()  # type: ignore[no-untyped-call]
        if not self._plain:
            torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return torch.stack([total.detach(), total.new_tensor(len(losses))])


def _mean(losses: list[Tensor]) -> float:
    total, count = torch.stack(losses).sum(dim=0).tolist()
    if not total < float("inf"):
        raise TrainingError("Training diverged. Use a lower --learning-rate.")
    return float(total / max(count, 1))
