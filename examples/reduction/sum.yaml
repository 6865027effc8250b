# A sum in OpenCL that leaves a partial sum for each work-group, which a function in NumPy judges.
# It needs an OpenCL driver (PoCL serves on a CPU), and: pip install numpy
#
#     kbench run sum.yaml
#
# $PYTHON names the interpreter; the default is python3.
name: sum
file: sum.cl

params:
  - $N: 1000003
    GROUPS: [8, 64]
    BLOCK: [32, 128]
    RUN: [1, 16, 256]

problem: [N]
bytes: 4*N

kernel:
  name: sum
  grid: [GROUPS]
  block: [BLOCK]
  reference: {file: sum.py, name: answer}
  check: {file: sum.py, name: close}
  args:
  - {name: n, type: i32, value: N}
  - {name: x, type: f32, size: N}
  - {name: partial, type: f32, size: GROUPS, role: out}
