"""The one training loop, for either objective."""

import time

import torch
from tqdm import tqdm

from blankverse.errors import TrainingError
from blankverse.vocabulary import FIRST_WORD
from blankverse_training.batches import Batches
from blankverse_training.checkpoint import Checkpoint
from blankverse_training.models import Model
from blankverse_training.settings import Settings

_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.01
_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 1.0


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fit(model: Model, batches: Batches, settings: Settings, checkpoint: Checkpoint) -> None:
    """Train on from the checkpoint, if there is one. The model ends on the CPU."""
    device = best_device()
    model.to(device).train()
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": _WEIGHT_DECAY},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    steps = [lines for epoch in range(settings.epochs) for lines in batches.plan(epoch)]
    done = checkpoint.restore(model, optimizer)
    saved_at, mean_loss = time.monotonic(), None

    with tqdm(desc=f"Training on {device}", initial=done, total=len(steps), unit="step") as bar:
        for step in range(done, len(steps)):
            torch.manual_seed(settings.seed << 32 | step)
            for group in optimizer.param_groups:
                group["lr"] = settings.learning_rate * _schedule(step, len(steps))
            batch = batches.batch(steps[step], step)
            if (batch.answers >= FIRST_WORD).any():
                with torch.autocast(device.type, torch.bfloat16, enabled=_has_bf16(device)):
                    losses = model(batch.to(device))
                # Over a full step's words, so that a few very long lines do not make a large step.
                (losses.sum() / batches.step_tokens).backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), _MAX_GRADIENT_NORM)
                optimizer.step()
                optimizer.zero_grad()
                loss = losses.mean().item()
                if not loss < float("inf"):
                    raise TrainingError("Training diverged. Use a lower --learning-rate.")
                mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
                bar.set_postfix(loss=f"{mean_loss:.3f}", refresh=False)
            bar.update()
            if step + 1 == len(steps) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                checkpoint.save(model, optimizer, step + 1)
                saved_at = time.monotonic()
    model.cpu().eval()


def _schedule(step: int, steps: int) -> float:
    """A short rise, then a straight fall to zero."""
    return min((step + 1) / (_WARM_UP * steps), 1 - step / steps)


def _has_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
