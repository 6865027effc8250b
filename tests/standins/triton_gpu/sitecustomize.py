"""A stand-in for a GPU under Triton, for any Python that has this folder on its PYTHONPATH.

Triton compiles, caches and loads kernels for sm_80 as usual, and each launch is carried out by its
interpreter. Triton's own autotuner cannot time anything here, so a script that tunes fails.
"""

import sys
from types import SimpleNamespace


def make_launcher(source, _metadata):
    from triton.runtime.interpreter import InterpretedFunction

    kernel = InterpretedFunction(source.fn.fn)
    return lambda *words: kernel.run(*words[9:], grid=words[:3], warmup=False)


def refuse_to_time():
    raise RuntimeError("Triton has started to tune")


if sys.orig_argv[1] != "-c":
    import triton
    from triton.backends.compiler import GPUTarget

    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _device: 0,
            get_current_target=lambda: GPUTarget("cuda", 80, 32),
            get_device_interface=lambda: SimpleNamespace(get_device_name=lambda _: "Stand-in"),
            get_benchmarker=refuse_to_time,
            launcher_cls=make_launcher,
            utils=SimpleNamespace(
                get_device_properties=lambda _device: {"max_shared_mem": 163 << 10},
                load_binary=lambda *_: (1, 1, 32, 0, 1024),
                unload_module=lambda _module: None,
            ),
        )
    )
