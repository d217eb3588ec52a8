"""The life of the renderer: its start, new shaders, and a new device after a fault."""
