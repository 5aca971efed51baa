"""Saves a run's state, and restores it only for the same settings and data."""

import pickle
from pathlib import Path
from typing import NamedTuple

import torch

from blankverse.atomic import atomic_path
from blankverse.errors import TrainingError

FORMAT_VERSION = 2


class Best(NamedTuple):
    """The epoch with the highest validation score so far."""

    score: float
    weights: dict[str, torch.Tensor]

    @staticmethod
    def of(best: Best | None, model: torch.nn.Module, score: float) -> Best:
        if best and best.score > score:
            return best
        return Best(score, {name: w.to("cpu", copy=True) for name, w in model.state_dict().items()})


class Checkpoint:
    def __init__(self, path: Path, run: dict[str, object]) -> None:
        """`run` holds all that must be the same for training to resume: settings and data."""
        self.path = path
        self._run = run

    def save(
        self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, step: int, best: Best | None
    ) -> None:
        state = {
            "format_version": FORMAT_VERSION,
            "run": self._run,
            "step": step,
            "model": model.state_dict(),
            "optimizer": optimizer.state_dict(),
            "best": best and tuple(best),
        }
        with atomic_path(self.path) as path, path.open("wb") as file:
            torch.save(state, file)

    def restore(
        self, model: torch.nn.Module, optimizer: torch.optim.Optimizer
    ) -> tuple[int, Best | None]:
        """Load the saved state, and return how many steps are done: 0 without a checkpoint."""
        if not self.path.exists():
            return 0, None
        fix = "Delete it to start over, or choose another --out."
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            version, run = state["format_version"], state["run"]
        except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
            raise TrainingError(f"The checkpoint {self.path} is damaged. {fix}") from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise TrainingError(
                f"The checkpoint {self.path} has format {version}, and this release reads "
                f"up to {FORMAT_VERSION}. Upgrade Blankverse."
            )
        if changed := [name for name, value in self._run.items() if run.get(name) != value]:
            raise TrainingError(
                f"The checkpoint {self.path} is from a run with other {', '.join(changed)}. {fix}"
            )
        best = state["best"] and Best(*state["best"])
        for weights in (state["model"], best.weights if best else {}):
            if version == 1 and "fold.weight" in weights:
                weights["projection.weight"] = weights.pop("fold.weight")
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        return int(state["step"]), best
