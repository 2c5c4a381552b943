"""The `motion` actor finder: whatever moves is an actor."""
