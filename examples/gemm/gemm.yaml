# Finds the best tile sizes of a CPU matrix multiply, for three shapes.
#
#     kbench run gemm.yaml
#     kbench-tui gemm.yaml
name: gemm
file: gemm.c

params:
  # $ names are passed at run time, as --M=256. The others are compiled in, as -DBM=16.
  - $M: [16, 256, 512]
    $N: 256
    $K: 256
    BM: [4, 16, 64]
    BN: [16, 64, 256]
    BK: [8, 64]
    ROWS: [1, 4]

# What is computed. Configs are ranked within each problem, and each has its own winner.
problem: [M, N, K]

rules:
  - BM * BN >= 256    # smaller tiles spend their time copying

flops: 2 * M * N * K
