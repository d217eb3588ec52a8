"""Keeps what was tuned: as a plugin when it is saved, and for recovery when it is not."""
