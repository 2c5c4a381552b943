"""What an actor does, as numbers: one kind of features to a package."""
