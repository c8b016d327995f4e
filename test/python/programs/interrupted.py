"""Says when the named kernel, which would not end by itself, is under way."""

import signal
import sys
import threading
import time

import cuda.tile as ct
import numpy as np


@ct.kernel
def waits(flags):
    while ct.atomic_xchg(flags, 0, 1) != 2:
        pass


@ct.kernel
def many(flags):
    ct.atomic_xchg(flags, 0, 1)


@ct.kernel
def endless(flags):
    while ct.gather(flags, 1) == 0:
        ct.scatter(flags, 0, 1)


@ct.kernel
def clear(flags):
    ct.scatter(flags, 0, 0)


def announce():
    while not flags[0]:
        time.sleep(0.01)
    print("running", flush=True)


# A shell's background jobs ignore the signal.
signal.signal(signal.SIGINT, signal.default_int_handler)
flags = np.zeros(2, "i4")
threading.Thread(target=announce, daemon=True).start()
try:
    ct.launch(None, (2**24 - 1, 65535) if sys.argv[1] == "many" else (1,), globals()[sys.argv[1]], (flags,))
except KeyboardInterrupt:
    ct.launch(None, (1,), clear, (flags,))
    print("interrupted, then", flags[0])
