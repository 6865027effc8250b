"""`python -m kbench` runs the program, for an install whose `bin` is not on PATH."""

import os
import signal
import sys

from kbench._program import find_program

# Python ignores these, and the program would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
try:
    program = find_program()
    os.execv(program, [str(program), *sys.argv[1:]])
except OSError as error:
    sys.exit(f"kbench: {error}")
