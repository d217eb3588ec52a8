"""What SDL gives: the window, keys and clipboard, and the means to draw. It knows nothing of scenes."""
