"""The functions that a spec names for the classes of numpy_kernels.py and torch_kernels.py."""

import importlib
import inspect


def find(FILE, KERNEL):
    return getattr(importlib.import_module(FILE), KERNEL)


def inputs(FILE, KERNEL):
    return find(FILE, KERNEL).inputs()


def call_with(function, given):
    return function(**{name: given[name] for name in inspect.signature(function).parameters})


def answer(FILE, KERNEL, **given):
    return call_with(find(FILE, KERNEL).answer, given)


def kernel(FILE, KERNEL, V):
    return getattr(find(FILE, KERNEL)(), V)


def own_answer(FILE, KERNEL):
    given = inputs(FILE, KERNEL)
    return lambda: answer(FILE, KERNEL, **given)


def own_kernel(FILE, KERNEL, V):
    given, call = inputs(FILE, KERNEL), kernel(FILE, KERNEL, V)
    return lambda: call_with(call, given)
