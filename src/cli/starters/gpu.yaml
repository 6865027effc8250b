# kbench launches the kernel itself, checks its output and times it: see `man kbench-spec`.
name: "@NAME@"
file: "@NAME@@EXTENSION@"

params:
  # BLOCK and ITEMS are compiled in, as -DITEMS=4. $N needs no new build.
  - BLOCK: [64, 256]
    ITEMS: [1, 4]
    $N: 65536
rules:
  - BLOCK <= device.max_threads
problem: [N]
bytes: 3 * 4 * N

kernel:
  name: add
  grid: ["ceil_div(N, BLOCK * ITEMS)"]
  block: [BLOCK]
  args:
    - {name: n, type: i32, value: N}
    - {name: x, type: f32, size: N}
    - {name: y, type: f32, size: N}
    - {name: sum, type: f32, size: N, role: out}
  reference: {file: "@NAME@_ref.c", name: add_reference}
