"""From uploads to stored examples, and from stored examples to a new version."""
