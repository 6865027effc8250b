"""The Python side of `kbench triton`. Start reading at script.py.

The user's script runs in one process, which never launches a config that has not been checked. When
it calls an autotuned kernel with a new key, the call is recorded in files (pickling.py, calls.py),
and three other kinds of process replay it. Builders compile its configs (compiler.py), a voter
finds the answer that most of them give (vote.py), and kbench's worker races and checks them as it
does any Python kernel. tuning.py takes a call through these steps.
"""
