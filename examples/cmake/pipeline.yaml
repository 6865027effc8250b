# Tunes one file of a CMake project that has 100. The other files are compiled only once.
#
#     kbench run pipeline.yaml
name: pipeline
build:
  - sh
  - -c
  - cmake -B build -DCMAKE_BUILD_TYPE=Release -DROWS={ROWS} -DCOLUMNS={COLUMNS} && cmake --build build
output: build/pipeline
run: "{bin}"
measure: lines

params:
  ROWS: [4, 8, 16, 32, 64]
  COLUMNS: [4, 8, 16, 32]
problem: []
