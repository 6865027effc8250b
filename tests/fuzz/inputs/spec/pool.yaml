name: pool
file: spec.yaml
params: {$M: [1, 2], BM: 16}
problem: [M]
custom: ["*.yaml"]
pool: {run: last, top: 2}
