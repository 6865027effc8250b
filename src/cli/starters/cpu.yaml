# kbench calls the function itself, checks its output and times it: see `man kbench-spec`.
name: "@NAME@"
file: "@NAME@@EXTENSION@"

params:
  # LANES is compiled in, as -DLANES=4. $N needs no new build.
  - LANES: [1, 4, 16]
    $N: [4096, 65536]
problem: [N]
flops: 2 * N

kernel:
  name: dot
  args:
    - {name: n, type: i32, value: N}
    - {name: x, type: f64, size: N}
    - {name: y, type: f64, size: N}
    - {name: total, type: f64, size: 1, role: out}
  reference: {name: dot_reference}
  tolerance: {rtol: 1.0e-9, atol: 1.0e-9}
