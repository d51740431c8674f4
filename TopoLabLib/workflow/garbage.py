"""Sets how memory is collected and reused, in the processes that are TopoLab's own."""

import atexit
import gc

REUSED_BYTES = 32_000_000  # the largest block that glibc will keep


def collect_rarely() -> None:
    """By default Python searches the imported libraries again and again for cycles, and once more at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once a block this large has been freed, Linux keeps smaller ones and need not clear new pages for them.
    bytes(REUSED_BYTES)
