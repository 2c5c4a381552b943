"""Who did what, when and where: over a whole video, or as frames arrive."""
