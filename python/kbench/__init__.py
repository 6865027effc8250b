"""kbench's Python package. A kernel need import nothing from it: see kbench-spec(5)."""
