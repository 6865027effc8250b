# Tunes a bare C function. kbench makes its arrays, checks its answer and times it.
#
#     kbench run stencil.yaml
name: stencil
file: stencil.c

params:
  - $N: [250, 2000]    # one grid fits in the cache, and one does not
    WIDTH: [32, 256, 2048]
    ROWS: [1, 2, 4]

problem: [N]
flops: 4 * (N - 2) ** 2

kernel:
  name: stencil
  args:
    - {name: n, type: i32, value: N}
    - {name: in, type: f32, size: N * N}
    - {name: out, type: f32, size: N * N, role: out}
  reference: {file: reference.c, name: stencil_reference}
