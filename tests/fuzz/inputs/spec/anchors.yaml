name: a
run: "x {M}"
params:
- &g {$M: [1, 2], B: "range(1, 9, 2)", T: [a, 1.5, true, ~]}
- {<<: *g, C: 0x10}
derived: {D: "B*2"}
rules: ["M % B == 0", "D < 9"]
flops: "2*M"
env: {A: "{B}"}
