"""The window without a display: its frames go to a browser, and keys and mouse come back."""
