"""Features from a pretrained network. Only `network` and `precision` import PyTorch, and only when first used."""
