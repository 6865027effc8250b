"""Stands in for the little of PyTorch that the Python worker uses, with a GPU's clock that moves
only as work is queued. It shows the order of our calls, and is no evidence about PyTorch."""

import random
from types import SimpleNamespace

int8 = "torch.int8"
gpu = SimpleNamespace(queued_ms=0.0, done_ms=0.0, cached=False, lost=False)
generator = random.Random()
manual_seed = generator.seed


class Tensor:
    dtype = "torch.float32"

    def __init__(self, values):
        self.values, self.shape = values, (len(values),)

    def detach(self):
        return self

    flatten = detach

    def cpu(self):
        return self

    def tolist(self):
        return list(self.values)

    def zero_(self):
        gpu.queued_ms += 1000
        gpu.cached = False


def empty(size, dtype, device):
    return Tensor([])


def launch(ms):
    """Queues work, which takes twice as long on a cold cache."""
    gpu.queued_ms += ms if gpu.cached else 2 * ms
    gpu.cached = True


def synchronize():
    if gpu.lost:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    gpu.done_ms = gpu.queued_ms


class Event:
    def __init__(self, enable_timing):
        assert enable_timing

    def record(self):
        self.at = gpu.queued_ms

    def elapsed_time(self, end):
        assert end.at <= gpu.done_ms, "the event has not completed"
        return end.at - self.at


cuda = SimpleNamespace(
    Event=Event,
    synchronize=synchronize,
    is_initialized=lambda: True,
    current_device=lambda: 0,
    get_device_properties=lambda device: SimpleNamespace(L2_cache_size=50 << 20),
)
