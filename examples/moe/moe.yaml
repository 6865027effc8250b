# Tunes a fused-MoE kernel for each token count, and writes the files that vLLM and SGLang read.
#
#     kbench run moe.yaml --budget 60
#     kbench best --format vllm -o tuned/      # VLLM_TUNED_CONFIG_FOLDER=tuned
#     kbench best --format sglang -o tuned/    # SGLANG_MOE_CONFIG_DIR=tuned
name: moe
file: moe.py

# E and N name the file: the experts, and one GPU's share of the intermediate size.
constants: {E: 8, N: 1792, K: 4096, TOP_K: 2}

params:
  M: [1, 4, 16, 64, 256, 1024, 4096]
  BLOCK_SIZE_M: [16, 32, 64, 128]
  BLOCK_SIZE_N: [32, 64, 128, 256]
  BLOCK_SIZE_K: [64, 128, 256]
  GROUP_SIZE_M: [1, 16]
  num_warps: [4, 8]
  num_stages: [2, 3, 4]

problem: [M, E, N, K, TOP_K]

derived:
  SHARED: 2 * num_stages * BLOCK_SIZE_K * (BLOCK_SIZE_M + BLOCK_SIZE_N)
rules:
  - SHARED <= device.max_shared

flops: 6 * M * TOP_K * N * K

kernel:
  name: tuned
  inputs: {name: make}
  reference: {name: answer}
