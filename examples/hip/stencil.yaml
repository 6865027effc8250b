# Finds the best block of a HIP stencil, with its input out of the cache.
#
#     kbench run stencil.yaml
#     kbench stencil.yaml --build --target-accelerator amdgpu:gfx90a    # registers, with no GPU
name: stencil-hip
file: stencil.hip

params:
  - $N: [10000, 16000000]
    RADIUS: 4
    THREADS: [64, 256, 1024]
    ITEMS: [1, 4, 16]    # for each thread

problem: [N, RADIUS]

rules:
  - (THREADS * ITEMS + 2 * RADIUS) * 4 <= device.max_shared

flops: 2 * (2 * RADIUS + 1) * N

kernel:
  name: stencil
  grid: ["ceil_div(N, THREADS * ITEMS)"]
  block: [THREADS]
  args:
    - {name: n, type: i32, value: N}
    - {name: in, type: f32, size: N}
    - {name: out, type: f32, size: N, role: out}
  symbols:
    - {name: weights, type: f32, size: 2 * RADIUS + 1}
  cache: cold
  reference: {file: stencil_ref.c, name: stencil_ref}
