# kbench builds the program with `mojo`, runs it, and reads the time that it prints.
name: "@NAME@"
file: "@NAME@.mojo"

params:
  # WIDTH is compiled in, as -D WIDTH=4.
  - WIDTH: [4, 16]
measure: lines
