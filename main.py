"""Runs raywalk from a checkout: the same program as the installed `raywalk` command."""

import sys

from engine.cli import main

if __name__ == "__main__":
    sys.exit(main())
