"""Fine-tunes a pretrained masked language model to name the whole word in a blank."""
