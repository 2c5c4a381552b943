"""`video-embedding`, and models from words. Only `xclip` and `precision` import PyTorch, and only when first used."""
