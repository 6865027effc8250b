# Tunes a matrix multiply on Hopper's tensor cores, whose tiles come through tensor maps.
# It builds with no GPU. It has not yet run on one.
#
#     kbench run gemm.yaml
#     kbench gemm.yaml --build --target-accelerator nvidia:H100    # registers, with no GPU
name: gemm-hopper
file: gemm.cu

params:
  - $M: [1000, 4096]    # 1000 is a multiple of no tile, so the edges are checked too
    $N: 4096
    $K: 4096            # a tensor map needs rows of a multiple of 16 bytes
    BM: [64, 128]       # 64 rows for each warpgroup
    BN: [64, 128, 256]
    STAGES: [2, 4, 6]

problem: [M, N, K]

rules:
  - STAGES * (BM + BN) * 128 + 2048 <= device.max_shared

flops: 2 * M * N * K

kernel:
  args:
    - {name: M, type: i32, value: M}
    - {name: N, type: i32, value: N}
    - {name: K, type: i32, value: K}
    - {name: A, type: bf16, size: M * K}
    - {name: B, type: bf16, size: N * K}
    - {name: C, type: f32, size: M * N, role: out}
    - {name: a_map, tensor_map: {of: A, dims: [K, M], box: [64, BM], swizzle: 128}}
    - {name: b_map, tensor_map: {of: B, dims: [K, N], box: [64, BN], swizzle: 128}}
  launches:
    - name: gemm
      grid: ["ceil_div(N, BN)", "ceil_div(M, BM)"]
      block: [2 * BM + 32]                       # the consumers, and one warp to produce
      shared: STAGES * (BM + BN) * 128 + 1024    # with room to align the ring
      args: [M, N, K, a_map, b_map, C]
  reference:
    name: naive
    grid: ["ceil_div(N, 16)", "ceil_div(M, 16)"]
    block: [16, 16]
    args: [M, N, K, A, B, C]
  tolerance: {rtol: 1.0e-3}    # the products are exact, and the sums are in f32
