"""The parts of versus_mitsuba.py."""
