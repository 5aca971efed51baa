"""Everything that shapes a training run. Each field is a flag of `blankverse train`."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    objective: Annotated[
        Literal["softmax", "paper"],
        Meta(description="sampled softmax with a surprise dial, or the paper's equation 2"),
    ] = "softmax"
    block: Annotated[
        int, Meta(ge=4, le=2048, description="width of each LSTM and of the song block")
    ] = 300
    max_words: Annotated[int, Meta(ge=2, description="most words that the model reads")] = 27_000
    epochs: Annotated[int, Meta(ge=1, description="passes over the catalogue")] = 6
    batch_tokens: Annotated[
        int, Meta(ge=1, description="words a step; small catalogues get fewer")
    ] = 3072
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="AdamW's peak rate")] = 4e-3
    dropout: Annotated[float, Meta(ge=0, lt=1, description="before and after the LSTMs")] = 0.15
    background_share: Annotated[
        float, Meta(gt=0, le=1, description="background words an epoch, per catalogue word")
    ] = 0.15
    artist_share: Annotated[
        float, Meta(gt=0, le=1, description="thin out artists who hold more of the words than this")
    ] = 1.0
    audio_words: Annotated[
        int, Meta(ge=1, description="codebook size; little audio gets a smaller one")
    ] = 3000
    seed: Annotated[int, Meta(ge=0, lt=2**31, description="seeds every random choice")] = 0

    @property
    def song_block(self) -> int:
        """A softmax model gives the block's last two coordinates to bias and log frequency."""
        return self.block - 2 if self.objective == "softmax" else self.block
