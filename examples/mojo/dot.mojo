"""A dot product, summed in UNROLL vectors of WIDTH lanes each."""

from std.benchmark import Bench, BenchConfig, Bencher, BenchId, BenchMetric, ThroughputMeasure, keep
from std.sys import argv, get_defined_int

comptime WIDTH = get_defined_int["WIDTH", 8]()
comptime UNROLL = get_defined_int["UNROLL", 1]()


def argument(name: String, default: Int) raises -> Int:
    """The value of --name=value."""
    var prefix = "--" + name + "="
    for word in argv():
        if word.startswith(prefix):
            return Int(word.removeprefix(prefix))
    return default


def dot(x: List[Float32], y: List[Float32]) -> Float32:
    comptime STEP = WIDTH * UNROLL
    var whole = len(x) - len(x) % STEP
    var sums = SIMD[DType.float32, STEP](0)
    for i in range(0, whole, STEP):
        sums += x.unsafe_ptr().unsafe_load[width=STEP](i) * y.unsafe_ptr().unsafe_load[width=STEP](i)
    var total = sums.reduce_add()
    for i in range(whole, len(x)):
        total += x[i] * y[i]
    return total


def main() raises:
    var n = argument("N", 4096)
    var x = List[Float32](length=n, fill=0.5)
    var y = List[Float32](length=n, fill=2)
    if dot(x, y) != Float32(n):
        raise Error("the sum is wrong")

    def once() {imm}:
        keep(dot(x, y))

    def measure(mut bencher: Bencher) {imm}:
        bencher.iter(once)

    # Bench reads `-o FILE` by itself, and writes there the CSV that kbench reads.
    var bench = Bench(BenchConfig(max_runtime_secs=0.1, max_iters=100_000))
    bench.bench_function(measure, BenchId("dot"), [ThroughputMeasure(BenchMetric.flops, 2 * n)])
    bench.dump_report()
