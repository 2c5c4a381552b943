"""Who moves where, and at what size."""
