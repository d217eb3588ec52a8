"""The pictures of the scene: traced, rasterized, or both side by side."""
