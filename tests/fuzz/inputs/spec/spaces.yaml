name: spaces
constants: {DTYPE: half, WAVE: 64}
params:
- {$M: [256, 512], DEPTH: "range(8, 33, 8)", SPLIT: [1, 2]}
groups:
- [{TILE_M: 64, TILE_N: [32, 64]}, {TILE_M: 128, TILE_N: 128, DEPTH: 16}]
- [{PREFETCH: 0}, {PREFETCH: [1, 2], SPLIT: 1}]
derived: {THREADS: TILE_M * TILE_N // WAVE}
rules: [THREADS <= 256 and M % TILE_M == 0, DEPTH * SPLIT != 48]
problem: [M]
