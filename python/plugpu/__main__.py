"""The plugpu command."""

import os
import signal
import sys

from . import prefix


def main() -> None:
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(prefix() / "bin/plugpu", ["plugpu", *sys.argv[1:]])


if __name__ == "__main__":
    main()
