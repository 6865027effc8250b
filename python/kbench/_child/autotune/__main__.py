"""Starts one of the processes. This file is run by its path, and not as part of its package."""

import importlib
import os
import sys

_MODULES = {
    "script": "script",
    "compile": "compiler",
    "serve-compilations": "compiler",
    "vote": "voter",
}

_folder = os.path.dirname(os.path.abspath(__file__))
_above, _parent = os.path.split(os.path.dirname(_folder))
# Our modules must not hide those of a user that have the same names.
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(_folder)]
sys.path.insert(0, _above)
_writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
_module = importlib.import_module(f"{_parent}.autotune.{_MODULES[sys.argv[1]]}")
sys.dont_write_bytecode = _writes_none
del sys.path[0]
sys.exit(_module.main(sys.argv[1:]))
