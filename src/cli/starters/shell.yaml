# kbench runs the script for each point, and times all of it: see `man kbench-spec`.
name: "@NAME@"
file: "@NAME@.sh"
run: "bash {file} {BLOCK} {BYTES}"

params:
  - BLOCK: [512, 4096, 65536]
    $BYTES: 16777216
problem: [BYTES]
bytes: BYTES
measure: wall
