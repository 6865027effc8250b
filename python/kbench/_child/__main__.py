"""Starts the server. This file is run by its path, and not as part of its package."""

import importlib
import os
import sys

sys.dont_write_bytecode = True
_folder = os.path.dirname(os.path.abspath(__file__))
# Our modules must not hide those of a user that have the same names.
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(_folder)]
sys.path.insert(0, os.path.dirname(_folder))
importlib.import_module(os.path.basename(_folder) + ".server").main()
