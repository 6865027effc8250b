"""A mixture-of-experts layer whose Triton kernel takes the config keys of vLLM and SGLang."""

from collections.abc import Callable

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[untyped-decorator]
def expert_matmul(
    a: tl.tensor,
    w: tl.tensor,
    out: tl.tensor,
    slots: tl.tensor,
    experts: tl.tensor,
    blocks: int,
    pairs: int,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    PAIRS_PER_ROW: tl.constexpr,
    BLOCK_SIZE_M: tl.constexpr,
    BLOCK_SIZE_N: tl.constexpr,
    BLOCK_SIZE_K: tl.constexpr,
    GROUP_SIZE_M: tl.constexpr,
) -> None:
    """Multiplies one block of (token, expert) pairs by some columns of that expert's weights."""
    # Neighbouring programs take a few blocks in turn, so that they share weights in the cache.
    per_group = GROUP_SIZE_M * tl.cdiv(COLUMNS, BLOCK_SIZE_N)
    first = tl.program_id(0) // per_group * GROUP_SIZE_M
    height = tl.minimum(blocks - first, GROUP_SIZE_M)
    place = tl.program_id(0) % per_group
    block = first + place % height
    expert = tl.load(experts + block)
    if expert >= 0:
        pair = tl.load(slots + block * BLOCK_SIZE_M + tl.arange(0, BLOCK_SIZE_M))[:, None]
        column = (place // height * BLOCK_SIZE_N + tl.arange(0, BLOCK_SIZE_N))[None, :]
        rows = a + pair // PAIRS_PER_ROW * DEPTH
        weights = w + (expert * COLUMNS + column) * DEPTH
        total = tl.zeros((BLOCK_SIZE_M, BLOCK_SIZE_N), tl.float32)
        for start in range(0, DEPTH, BLOCK_SIZE_K):
            k = start + tl.arange(0, BLOCK_SIZE_K)
            left = tl.load(rows + k[None, :], (pair < pairs) & (k[None, :] < DEPTH), 0.0)
            right = tl.load(weights + k[:, None], (column < COLUMNS) & (k[:, None] < DEPTH), 0.0)
            total += tl.dot(left, right)
        kept = (pair < pairs) & (column < COLUMNS)
        tl.store(out + pair * COLUMNS + column, total.to(out.dtype.element_ty), kept)


def sort_into_blocks(chosen: Tensor, count: int, size: int) -> tuple[Tensor, Tensor]:
    """Returns the pair in each slot of each block, and each block's expert or -1."""
    expert, pair = chosen.flatten().sort()
    every = torch.arange(count + 1, device=chosen.device)
    starts = torch.searchsorted(expert, every)
    lengths = (starts.diff() + size - 1) // size
    ends = lengths.cumsum(0)
    blocks = len(pair) // size + min(count, len(pair))
    slots = pair.new_full((blocks * size,), len(pair))
    within = torch.arange(len(pair), device=chosen.device) - starts[expert]
    slots[(ends - lengths)[expert] * size + within] = pair
    experts = torch.searchsorted(ends, torch.arange(blocks, device=chosen.device), right=True)
    return slots, torch.where(experts < count, experts, -1)


def layer(x: Tensor, up: Tensor, down: Tensor, chosen: Tensor, config: dict[str, int]) -> Tensor:
    """Like the servers, this passes the config on to the kernel as keywords."""
    slots, experts = sort_into_blocks(chosen, len(up), config["BLOCK_SIZE_M"])
    pairs, blocks = chosen.numel(), len(experts)

    def multiply(a: Tensor, w: Tensor) -> Tensor:
        columns, depth = w.shape[1:]
        out = a.new_empty(pairs, columns)
        grid = (blocks * triton.cdiv(columns, config["BLOCK_SIZE_N"]),)
        expert_matmul[grid](
            a, w, out, slots, experts, blocks, pairs, columns, depth, pairs // len(a), **config
        )
        return out

    gate, value = multiply(x, up).chunk(2, dim=1)
    hidden = torch.nn.functional.silu(gate) * value
    return multiply(hidden, down).view(*chosen.shape, -1).mean(1)


def tuned(
    BLOCK_SIZE_M: int,
    BLOCK_SIZE_N: int,
    BLOCK_SIZE_K: int,
    GROUP_SIZE_M: int,
    num_warps: int,
    num_stages: int,
) -> Callable[..., Tensor]:
    config = dict(locals())
    return lambda x, up, down, chosen: layer(x, up, down, chosen, config)


def make(M: int, E: int, N: int, K: int, TOP_K: int) -> dict[str, Tensor]:
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        return {
            "x": torch.randn(M, K).half(),
            "up": (torch.randn(E, 2 * N, K) / K**0.5).half(),
            "down": (torch.randn(E, K, N) / N**0.5).half(),
            "chosen": torch.rand(M, E).topk(TOP_K).indices,
        }


def answer(x: Tensor, up: Tensor, down: Tensor, chosen: Tensor) -> Tensor:
    total = torch.zeros_like(x, dtype=torch.float32)
    for expert in range(len(up)):
        tokens = (chosen == expert).any(1)
        gate, value = (x[tokens].float() @ up[expert].float().T).chunk(2, dim=1)
        total[tokens] += (torch.nn.functional.silu(gate) * value) @ down[expert].float().T
    return (total / chosen.shape[1]).to(x.dtype)
