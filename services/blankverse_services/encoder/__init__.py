"""The encoder on TorchServe: its handler, its launcher and its clients."""
