"""Run the command as ``python -m maestro``."""

import sys

from maestro.main import main

if __name__ == "__main__":
    sys.exit(main())
