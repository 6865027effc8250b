# kbench calls the function itself, checks its output and times it: see `man kbench-spec`.
name: "@NAME@"
file: "@NAME@.py"

params:
  - CHUNK: [16, 256, 4096]
    $N: 65536
problem: [N]

kernel:
  name: total
  inputs: {name: make}
  reference: {name: total_reference}
