name: gemm
file: gemm.c

params:
  - $M: [16, 256, 512]
    $N: 256
    $K: 256
    BM: [4, 16, 64]
    BN: [16, 64, 256]
    BK: [8, 64]
    ROWS: [1, 4]

problem: [M, N, K]

rules:
  - BM * BN >= 256    # smaller tiles spend their time copying

flops: 2 * M * N * K
