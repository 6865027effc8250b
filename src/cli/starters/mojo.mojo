"""Sums a list in vectors of WIDTH lanes."""

from std.sys import get_defined_int
from std.time import perf_counter_ns

comptime WIDTH = get_defined_int["WIDTH", 4]()
comptime SIZE = 1 << 20


def main() raises:
    var x = List[Float32](length=SIZE, fill=1)
    var start = perf_counter_ns()
    var sums = SIMD[DType.float32, WIDTH](0)
    for i in range(0, len(x), WIDTH):
        sums += x.unsafe_ptr().unsafe_load[width=WIDTH](i)
    if sums.reduce_add() != Float32(SIZE):
        raise Error("the sum is wrong")
    print("Time:", perf_counter_ns() - start, "ns")
