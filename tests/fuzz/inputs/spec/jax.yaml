name: matmul
file: matmul.py

params:
  - $N: [256, 512]
    $DTYPE: [float32, bfloat16]

problem: [N]
flops: 2*N**3

run: python3 {file} {N} {DTYPE} {dir}/trace
measure: {from: trace, path: "{dir}/trace", event: timed_matmul, per: event}
