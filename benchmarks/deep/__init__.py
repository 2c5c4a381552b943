"""The figures of the `deep` extra, beside stock X-CLIP."""
