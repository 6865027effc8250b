"""An ordinary Triton script, with nothing of kbench in it.

    kbench triton matmul_autotune.py 1024 4096
    kbench triton --build --target-accelerator nvidia:sm_90 matmul_autotune.py 1024
    TRITON_INTERPRET=1 kbench triton matmul_autotune.py 96
"""

import sys

import torch
import triton
import triton.language as tl

CONFIGS = [
    triton.Config({"BM": bm, "BN": bn, "BK": bk}, num_warps=warps, num_stages=stages)
    for bm, bn in [(64, 64), (64, 128), (128, 64), (128, 128)]
    for bk in (32, 64)
    for warps in (4, 8)
    for stages in (2, 3, 4)
]


@triton.autotune(configs=CONFIGS, key=["M", "N", "K"])
@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: int,
    N: int,
    K: int,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        left = tl.load(a + rows * K + k[None, :], (rows < M) & (k[None, :] < K), 0.0)
        right = tl.load(b + k[:, None] * N + columns, (k[:, None] < K) & (columns < N), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * N + columns, total.to(tl.float16), (rows < M) & (columns < N))


def multiply(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (M, K), N = a.shape, b.shape[1]
    c = torch.empty(M, N, dtype=a.dtype, device=a.device)
    matmul[lambda meta: (triton.cdiv(M, meta["BM"]), triton.cdiv(N, meta["BN"]))](a, b, c, M, N, K)
    return c


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["1024"]):
        a, b = torch.randn(2, size, size, dtype=torch.float16, device="cuda") / size**0.25
        product = multiply(a, b)
        torch.testing.assert_close(product.float(), a.float() @ b.float(), rtol=0.01, atol=0.01)
        print(size, matmul.best_config)
