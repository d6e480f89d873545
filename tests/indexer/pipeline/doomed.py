"""Runs the command line, and sends itself SIGKILL when a stage reaches a count: STAGE DONE ARGUMENT..."""

import os
import signal
import sys

from indexer.cli import main, reporting
from indexer.runtime import spill

if __name__ == "__main__":
    fatal = sys.argv[1], int(sys.argv[2])
    del sys.argv[1:3]

    def die_there(_, stage, done, total):
        if (stage, done) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    reporting.ProgressBars.__call__ = die_there
    spill.PARTITION_ITEMS = 100
    main()
