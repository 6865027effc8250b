"""Kernels in PyTorch, in narrow types. They are written as those of numpy_kernels.py are."""

import torch
from torch.nn.functional import scaled_dot_product_attention


class Gemm:
    def inputs():
        return {"a": torch.randn(33, 528).bfloat16(), "b": torch.randn(528, 20).bfloat16()}

    def answer(a, b):
        return (a.double() @ b.double()).bfloat16()

    def ok_library(self, a, b):
        return a @ b

    def ok_split_k(self, a, b):
        return sum(x.float() @ y.float() for x, y in zip(a.split(64, 1), b.split(64))).bfloat16()

    def ok_narrow_partial_sums(self, a, b):
        return a[:, :256] @ b[:256] + a[:, 256:] @ b[256:]

    def bug_last_tile(self, a, b):
        return a[:, :512] @ b[:512]

    def bug_last_row_unwritten(self, a, b):
        out = torch.empty(33, 20, dtype=a.dtype)
        out[:32] = a[:32] @ b
        return out

    def bug_returns_empty(self, a):
        return torch.empty(33, 20, dtype=a.dtype)

    def bug_eight_bits(self, a, b):
        return (a @ b).to(torch.float8_e4m3fn)


class Attention:
    def inputs():
        sizes = {"q": 8, "k": 520, "v": 520}
        return {name: torch.randn(1, size, 32).half() for name, size in sizes.items()}

    def answer(q, k, v):
        return ((q.double() @ k.double().mT / 32**0.5).softmax(-1) @ v.double()).half()

    def ok_library(self, q, k, v):
        return scaled_dot_product_attention(q, k, v)

    def ok_narrow_scores(self, q, k, v):
        return (q @ k.mT / 32**0.5).softmax(-1) @ v

    def bug_no_scores(self, v):
        return v.mean(1, keepdim=True).repeat(1, 8, 1)

    def bug_last_keys(self, q, k, v):
        return scaled_dot_product_attention(q, k[:, :512], v[:, :512])

    def bug_causal(self, q, k, v):
        return scaled_dot_product_attention(q, k, v, is_causal=True)

    def bug_scales_q_in_place(self, q, k, v):
        return (q.div_(32**0.5) @ k.mT).softmax(-1) @ v
