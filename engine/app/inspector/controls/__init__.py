"""The widgets, their layout, and the form that makes rows of them. They know nothing of scenes."""
