"""The command line."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper


def main() -> None:
    # The solvers share batches among threads of their own, so those of BLAS would only be started, and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imported modules are never garbage, and searching them again and again takes a tenth of a second.
    gc.disable()
    from sqlmine.cli.app import app_for

    app = app_for(sys.argv[1:])
    gc.freeze()
    gc.set_threshold(500_000)  # nor are the many nodes of a large model's SQL
    gc.enable()
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):  # a file gets UTF-8 in any locale, and a terminal what it can show
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    app(prog_name="sqlmine")
