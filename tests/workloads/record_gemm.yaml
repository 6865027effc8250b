# Records gemm_cpu.csv.gz. See README.md.
name: gemm_cpu
file: record_gemm.c
params:
  BM: [1, 2, 4, 8, 16, 32]
  BN: [8, 16, 32, 64, 128]
  BK: [8, 32, 128]
  ROWS: [1, 2, 4]
rules: [BM % ROWS == 0]
problem: []
