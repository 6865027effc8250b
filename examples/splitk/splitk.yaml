# Tunes a split-K matrix multiply: two launches, which are timed and checked as one.
#
#     kbench run splitk.yaml
name: splitk
file: splitk.cl

params:
  - $M: [20, 64]
    $N: 32
    $K: 5000
    TS: [8, 16]          # the side of a tile
    SPLIT: [1, 4, 16]    # the ranges that K is cut into

problem: [M, N, K]

baseline: {params: {TS: 8, SPLIT: 1}}    # the speedup is against this config

flops: 2 * M * N * K

kernel:
  args:
    - {name: M, type: i32, value: M}
    - {name: N, type: i32, value: N}
    - {name: K, type: i32, value: K}
    - {name: A, type: f32, size: M * K}
    - {name: B, type: f32, size: K * N}
    - {name: C, type: f32, size: M * N, role: out}
    - {name: partial, type: f32, size: SPLIT * M * N, role: scratch}
    - {name: a_tile, type: f32, size: TS * TS, role: local}
    - {name: b_tile, type: f32, size: TS * TS, role: local}
  launches:
    - name: multiply
      grid: ["ceil_div(N, TS)", "ceil_div(M, TS)", SPLIT]
      block: [TS, TS]
      args: [M, N, K, A, B, partial, a_tile, b_tile]
    - name: add_parts
      grid: ["ceil_div(M * N, 64)"]
      block: [64]
      args: [M, N, partial, C]
  reference: {file: reference.c, name: product, args: [M, N, K, A, B, C]}
