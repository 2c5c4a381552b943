"""Clips and frame batches as small, upright frames, sampled by timestamp."""
