"""A script that leads a process group, and kills it once its worker is dead or frozen.

The worker sends deadlines on the monotonic clock, one to a line. Its death closes the pipe.
"""

import os
import select
import signal
import time

if __name__ == "__main__":
    seconds = None
    while select.select([0], [], [], seconds)[0] and (deadlines := os.read(0, 65536)):
        seconds = max(0, float(deadlines.split()[-1]) - time.monotonic())
    os.killpg(0, signal.SIGKILL)
