"""`python -m TopoLabLib` is the `topolab` command."""

import sys

from TopoLabLib.cli import main

if __name__ == "__main__":
    sys.exit(main())
