"""From feature vectors to a score and a probability for each class."""
