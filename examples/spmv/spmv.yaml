# A sparse matrix times a vector in OpenCL, with its inputs and its answer from NumPy.
# It needs an OpenCL driver (PoCL serves on a CPU), and: pip install numpy
#
#     kbench run spmv.yaml
#
# $PYTHON names the interpreter; the default is python3.
name: spmv
file: spmv.cl

params:
  - $N: 20000
    $PER_ROW: [4, 64]
    BLOCK: [64, 256]
    LANES: [1, 4, 16]

problem: [N, PER_ROW]
flops: 2*N*PER_ROW

kernel:
  name: spmv
  grid: ["ceil_div(N * LANES, BLOCK)"]
  block: [BLOCK]
  inputs: {file: spmv.py, name: make}
  reference: {file: spmv.py, name: answer}
  args:
  - {name: n, type: i32, value: N}
  - {name: rows, type: i32}
  - {name: cols, type: i32}
  - {name: values, type: f32}
  - {name: x, type: f32}
  - {name: y, type: f32, size: N, role: out}
