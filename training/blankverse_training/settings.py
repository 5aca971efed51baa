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
        int, Meta(ge=8, le=2048, description="width of each LSTM and of the song block")
    ] = 300
    vocabulary: Annotated[
        Literal["dictionary", "frequency"],
        Meta(description="favour dictionary words, or take all that are frequent enough"),
    ] = "dictionary"
    max_words: Annotated[int, Meta(ge=2, description="most words that the model reads")] = 27_000
    epochs: Annotated[
        float,
        Meta(ge=0, le=10_000, description="passes over the catalogue; 0 keeps --from's LSTMs"),
    ] = 7.0
    batch_size: Annotated[int, Meta(ge=1, description="words or lines a step")] = 3072
    batch_unit: Annotated[
        Literal["words", "lines"],
        Meta(description="what the batch size counts; a small catalogue gets fewer words"),
    ] = "words"
    optimizer: Annotated[
        Literal["adamw", "adam"],
        Meta(description="AdamW with clipping and a falling rate, or plain Adam at one rate"),
    ] = "adamw"
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="the peak rate")] = 4e-3
    dropout: Annotated[float, Meta(ge=0, lt=1, description="before and after the LSTMs")] = 0.2
    blocks: Annotated[
        Literal["some", "all"],
        Meta(description="hide blocks and neighbours at times, as writers do, or never"),
    ] = "some"
    keep: Annotated[
        Literal["last", "best"],
        Meta(description="the last epoch, or the best by Music+Atypicality on the valid split"),
    ] = "last"
    background_share: Annotated[
        float, Meta(gt=0, le=1, description="background words an epoch, per catalogue word")
    ] = 0.15
    artist_share: Annotated[
        float, Meta(gt=0, le=1, description="thin out artists who hold more of the words than this")
    ] = 1.0
    audio_words: Annotated[
        int, Meta(ge=1, description="the paper's codebook size; little audio gets a smaller one")
    ] = 3000
    seed: Annotated[int, Meta(ge=0, lt=2**31, description="seeds every random choice")] = 0


class FineTuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a transformer is added. Each field is a flag too."""

    transformer: Annotated[
        str, Meta(description="add this masked language model: a Hugging Face name, or a folder")
    ] = ""
    freeze: Annotated[bool, Meta(description="fit only its head, which takes minutes")] = False
    teacher: Annotated[
        str, Meta(description="a larger masked model, whose predictions it also learns from")
    ] = ""
    transformer_words: Annotated[
        int, Meta(ge=0, description="most words to train on; 0 is 4 million, or 100,000 if frozen")
    ] = 0
    transformer_epochs: Annotated[
        float, Meta(gt=0, le=10_000, description="passes over those words")
    ] = 2.0
    transformer_learning_rate: Annotated[
        float, Meta(gt=0, le=1, description="the peak rate of its layers")
    ] = 1.5e-4

    @property
    def most_words(self) -> int:
        return self.transformer_words or (100_000 if self.freeze else 4_000_000)


PRESETS = {
    "default": Settings(),
    # Sections 3.1 and 5.2.
    "paper": Settings(
        objective="paper",
        vocabulary="frequency",
        max_words=1_000_000,
        epochs=10.0,
        batch_size=100,
        batch_unit="lines",
        optimizer="adam",
        learning_rate=1e-3,
        dropout=0.0,
        blocks="all",
        keep="best",
    ),
    "adapt": Settings(epochs=1.0, batch_size=1024, learning_rate=1.5e-4),
}
