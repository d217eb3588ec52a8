"""Which scene is on screen, and how it gets there."""
