"""Masked language models with random weights, small enough to train in seconds."""

import string

import torch
import transformers
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from tests import planted

SPECIAL = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>", "mask": "<mask>"}
UNSUNG = ["generator", "sulfur", "lantern"]
"""Words that the tokenizers keep in one piece, and that no planted song holds."""
_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.1,
}
ARCHITECTURES = {
    "roberta": {**_SIZES, "max_position_embeddings": 130},
    "bert": _SIZES,
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "modernbert": {**_SIZES, "local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
    "albert": {**_SIZES, "embedding_size": 16},
    "electra": {**_SIZES, "embedding_size": 16},
    "deberta-v2": {**_SIZES, "relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "mpnet": _SIZES,
}


def write_model(folder, architecture="modernbert"):
    """By default, the kind that learns word order soonest, as its positions need no training."""
    tokenizer = _tokenizer(by_bytes=architecture in ("roberta", "modernbert"))
    tokenizer.save_pretrained(folder)
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **ids, **ARCHITECTURES[architecture]
    )
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder


def _tokenizer(by_bytes):
    special = list(SPECIAL.values())
    if by_bytes:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet)
    else:
        tokenizer = Tokenizer(models.WordPiece(unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
        trainer = trainers.WordPieceTrainer(special_tokens=special)
    songs = (planted.lyrics(mood, seed) for mood in planted.WORDS for seed in range(9))
    # `station` is left out, so that it takes several pieces.
    texts = [song.replace("\n", " / ").replace("station", "") for song in songs]
    letters = " ".join(f"a{letter} {letter}" for letter in string.ascii_lowercase)
    tokenizer.train_from_iterator([f" {x}" for x in (*texts, *UNSUNG, letters, ".,?:")], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = {f"{name}_token": token for name, token in SPECIAL.items()}
    names["mask_token"] = transformers.AddedToken("<mask>", lstrip=True, special=True)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)
