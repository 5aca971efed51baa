import numpy as np

from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.text.context import Context
from blankverse_services.encoder.handler import torch_lstms


def test_the_lstms_that_a_gpu_runs_agree_with_the_librarys(shipped):
    texts = ["the ___ in my heart", "I walked all night\nand then I saw the ___", "___ me"]
    contexts = [Context(text, text.index("_"), text.index("_") + 3) for text in texts]
    networks = None, torch_lstms(shipped.bundle, "cpu")
    ours, in_torch = (LstmEncoder(shipped.bundle, each).encode(contexts) for each in networks)
    assert np.linalg.norm(ours - in_torch) < 0.02 * np.linalg.norm(ours)
