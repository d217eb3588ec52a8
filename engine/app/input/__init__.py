"""What keys, mouse and gamepad do."""
