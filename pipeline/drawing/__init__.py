"""Text, photos and plots, for every picture that the product makes."""
