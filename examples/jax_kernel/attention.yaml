# Finds the best block size for attention in JAX, and checks each answer. It needs: pip install jax
#
#     kbench run attention.yaml
#
# $PYTHON names the interpreter; the default is python3.
name: attention
file: attention.py

params:
  - $N: [512, 2048]
    $D: 64
    BLOCK: [32, 128, 512]
    UNROLL: [1, 4]

problem: [N, D]
rules: ["BLOCK * UNROLL <= N"]
flops: 4*N*N*D

kernel:
  name: attention
  reference: {name: reference}
