"""`fusion`: `motion-fisher` and `video-embedding` together."""
