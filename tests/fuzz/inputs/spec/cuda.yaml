name: gemm-cuda
file: gemm.cu

params:
  - $M: [100, 1024]
    $N: 256
    $K: 256
    TS: [16, 32, 64]    # the side of a tile
    RPT: [1, 4, 8]      # rows of it for each thread

problem: [M, N, K]

rules:
  - TS * TS <= RPT * device.max_threads

flops: 2 * M * N * K

kernel:
  name: gemm<float, TS, RPT>
  grid: ["ceil_div(N, TS)", "ceil_div(M, TS)"]
  block: [TS, TS // RPT]
  args:
    - {name: m, type: i32, value: M}
    - {name: n, type: i32, value: N}
    - {name: k, type: i32, value: K}
    - {name: a, type: f32, size: M * K}
    - {name: b, type: f32, size: K * N}
    - {name: c, type: f32, size: M * N, role: out}
  reference: {file: gemm_ref.c, name: gemm_ref}
  tolerance: {rtol: 1.0e-4, atol: 1.0e-4}
