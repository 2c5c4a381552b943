"""People and their joints: motion and a detector propose, and a pose network confirms and follows."""
