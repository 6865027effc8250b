# Finds the best vector width of a dot product in Mojo. It needs `mojo`: pip install mojo
#
#     kbench run dot.yaml
name: dot
file: dot.mojo

params:
  # $N is passed at run time, as --N=1000. The others are compiled in, as -D WIDTH=4.
  - $N: [1000, 100000]
    WIDTH: [4, 16]
    UNROLL: [1, 4]

problem: [N]
