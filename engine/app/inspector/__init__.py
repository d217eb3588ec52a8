"""The F3 side panel. Nothing of it is imported until it is first opened."""
