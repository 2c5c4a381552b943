"""A trained model, and its verdict on a whole clip."""
