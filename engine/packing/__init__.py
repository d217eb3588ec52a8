"""`raywalk pack`: finds what a game needs, has PyInstaller freeze it, and starts it once it is frozen."""
