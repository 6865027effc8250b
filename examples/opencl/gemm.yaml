# Tunes an OpenCL matrix multiply, with no host code. With no GPU, PoCL runs it on the CPU.
#
#     kbench run gemm.yaml
name: gemm-opencl
file: gemm.cl

params:
  - $M: [100, 256]    # 100 is a multiple of no tile, so the edges are checked too
    $N: 256
    $K: 256
    TS: [8, 16, 32]   # the side of a tile
    WPT: [1, 4, 8]    # the values that a work-item computes

problem: [M, N, K]

rules:
  - TS * TS // WPT <= device.max_threads
  - 2 * TS * TS * 4 <= device.max_shared

flops: 2 * M * N * K

kernel:
  name: gemm
  grid: ["ceil_div(N, TS)", "ceil_div(M, TS)"]    # in work-groups, not work-items
  block: [TS, TS // WPT]
  args:
    - {name: M, type: i32, value: M}
    - {name: N, type: i32, value: N}
    - {name: K, type: i32, value: K}
    - {name: A, type: f32, size: M * K}
    - {name: B, type: f32, size: K * N}
    - {name: C, type: f32, size: M * N, role: out}
  reference: {file: gemm_ref.c, name: gemm_ref}
  tolerance: {rtol: 1.0e-4, atol: 1.0e-4}
