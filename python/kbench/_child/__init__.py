"""The process in which kbench's worker calls Python code.

The worker decides what is called on which values, and whether the result is right. This package
only makes arrays, calls, waits and times. Start reading at server.py.

It needs only the standard library. It uses NumPy, PyTorch, JAX or CuPy where the user's code does.
The programs carry a copy of it under another name, so all its imports are relative.
"""
