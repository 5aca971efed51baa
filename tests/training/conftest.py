import pytest

from blankverse_training.train import trainer


@pytest.fixture
def interrupt(monkeypatch):
    """Makes training save after every step, and stop once as if by Ctrl-C.

    It gives a list, which collects the number of each step that is begun.
    """

    def interrupt(after_steps):
        steps, learn = [], trainer._Learner.learn

        def stop_once(self, step):
            steps.append(step.number)
            if len(steps) == after_steps + 1:
                monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 30)
                raise KeyboardInterrupt
            return learn(self, step)

        monkeypatch.setattr(trainer._Learner, "learn", stop_once)
        monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
        monkeypatch.setattr(trainer, "_CHECKPOINT_SHARE", float("inf"))
        return steps

    return interrupt
