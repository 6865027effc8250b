/* C = A * transpose(B) on Hopper's tensor cores. A is M x K and B is N x K, both in bf16 and by
 * rows, and C is in f32.
 *
 * A block computes a BM x BN tile of C. Its last warp is the producer, which has the Tensor Memory
 * Accelerator (TMA) copy tiles of A and B into a ring of STAGES buffers. Each warpgroup before it
 * is a consumer, which multiplies 64 rows with wgmma. Each buffer has two barriers: `full`
 * completes when its bytes have arrived, and `empty` when every consumer warp has finished with it.
 * The TMA reads zeros outside a matrix, so only the stores test for edges.
 *
 * This kernel compiles, but it has not yet run on a GPU. */
#include <cstdint>
#include <cuda.h>
#include <cuda_bf16.h>

/* A row of a tile is 128 bytes, which is the span of the swizzle. The pattern repeats every 8 rows.
 */
constexpr int BK = 64, ROW_BYTES = 128, PATTERN_BYTES = 8 * ROW_BYTES;
constexpr int A_BYTES = BM * ROW_BYTES, STAGE_BYTES = (BM + BN) * ROW_BYTES;
constexpr int CONSUMER_WARPS = BM / 64 * 4, SUMS = BN / 2;
static_assert(BM % 64 == 0 && (BN == 64 || BN == 128 || BN == 256), "wgmma has no such shape here");
static_assert(STAGES >= 2, "a buffer is released only once the next one is in use");

__device__ __forceinline__ uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__device__ __forceinline__ void barrier_init(uint64_t *barrier, int arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
                 "r"(arrivals)
                 : "memory");
}

__device__ __forceinline__ void barrier_arrive(uint64_t *barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier))
                 : "memory");
}

__device__ __forceinline__ void barrier_expect(uint64_t *barrier, int bytes)
{
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
        "r"(bytes)
        : "memory");
}

/* Waits for the phase of that parity to complete. On a new barrier, parity 1 passes at once. */
__device__ __forceinline__ void barrier_wait(uint64_t *barrier, int parity)
{
    for (uint32_t done = 0; !done;)
        asm volatile("{\n.reg .pred p;\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n"
                     "selp.b32 %0, 1, 0, p;\n}"
                     : "=r"(done)
                     : "r"(shared_address(barrier)), "r"(parity)
                     : "memory");
}

__device__ __forceinline__ void load_tile(uint32_t to, const CUtensorMap *map, int column, int row,
                                          uint64_t *barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(map), "r"(column), "r"(row), "r"(shared_address(barrier))
                 : "memory");
}

/* A matrix descriptor holds, in units of 16 bytes, the start, a leading offset that this layout
 * ignores, and the distance between groups of 8 rows. Its top bits choose the 128-byte swizzle. */
__device__ __forceinline__ uint64_t describe(uint32_t start)
{
    return (start & 0x3ffff) >> 4 | 1ull << 16 | (uint64_t)(PATTERN_BYTES >> 4) << 32 | 1ull << 62;
}

#define REGISTERS_32                                                                               \
    "%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17"                                      \
    ",%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33"
#define REGISTERS_64                                                                               \
    REGISTERS_32                                                                                   \
    ",%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49"                             \
    ",%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65"
#define REGISTERS_128                                                                              \
    REGISTERS_64                                                                                   \
    ",%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81"                             \
    ",%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97"                             \
    ",%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113"               \
    ",%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129"
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)

/* The descriptors are listed as outputs only so that they are %0 and %1 for every shape. The five
 * numbers say to add to the sums, to negate neither matrix, and to transpose neither. */
#define WGMMA(shape, registers, ...)                                                               \
    asm volatile("wgmma.mma_async.sync.aligned." shape ".f32.bf16.bf16 {" registers                \
                 "}, %0, %1, 1, 1, 1, 0, 0;"                                                       \
                 : "+l"(a), "+l"(b), __VA_ARGS__ ::"memory")

/* Starts to add the product of 64 x 16 of A and BN x 16 of B. */
__device__ __forceinline__ void multiply_add(float (&sums)[SUMS], uint64_t a, uint64_t b)
{
#if BN == 64
    WGMMA("m64n64k16", REGISTERS_32, SUMS_32(0));
#elif BN == 128
    WGMMA("m64n128k16", REGISTERS_64, SUMS_32(0), SUMS_32(32));
#else
    WGMMA("m64n256k16", REGISTERS_128, SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96));
#endif
}

/* Keeps the compiler from moving a use of the sums across this point. */
__device__ __forceinline__ void pin(float (&sums)[SUMS])
{
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        asm volatile("" : "+f"(sums[i])::"memory");
}

/* Of each 8 columns, a thread holds two neighbours in one row, and the same two 8 rows below. */
__device__ __forceinline__ void store(const float (&sums)[SUMS], int m, int n, float *c)
{
    int lane = threadIdx.x % 32;
    int top = blockIdx.y * BM + threadIdx.x / 32 * 16 + lane / 4;
    int left = blockIdx.x * BN + lane % 4 * 2;
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        int row = top + i / 2 % 2 * 8, column = left + i / 4 * 8 + i % 2;
        if (row < m && column < n)
            c[(size_t)row * n + column] = sums[i];
    }
}

extern "C" __global__ void __launch_bounds__(CONSUMER_WARPS * 32 + 32)
    gemm(int m, int n, int k, const __grid_constant__ CUtensorMap a,
         const __grid_constant__ CUtensorMap b, float *c)
{
    extern __shared__ char room[];
    __shared__ uint64_t full[STAGES], empty[STAGES];
    uint32_t ring = (shared_address(room) + PATTERN_BYTES - 1) / PATTERN_BYTES * PATTERN_BYTES;
    int warp = threadIdx.x / 32, steps = (k + BK - 1) / BK;
    bool is_first_lane = threadIdx.x % 32 == 0;
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES; stage++) {
            barrier_init(&full[stage], 1);
            barrier_init(&empty[stage], CONSUMER_WARPS);
        }
        /* The TMA must see the barriers too. */
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();

    if (warp == CONSUMER_WARPS) {
        for (int step = 0; is_first_lane && step < steps; step++) {
            int stage = step % STAGES;
            uint32_t tiles = ring + stage * STAGE_BYTES;
            barrier_wait(&empty[stage], (step / STAGES + 1) % 2);
            barrier_expect(&full[stage], STAGE_BYTES);
            load_tile(tiles, &a, step * BK, blockIdx.y * BM, &full[stage]);
            load_tile(tiles + A_BYTES, &b, step * BK, blockIdx.x * BN, &full[stage]);
        }
        return;
    }

    float sums[SUMS] = {};
    pin(sums);
    for (int step = 0; step < steps; step++) {
        int stage = step % STAGES;
        uint32_t tiles = ring + stage * STAGE_BYTES, own_rows = tiles + warp / 4 * 64 * ROW_BYTES;
        barrier_wait(&full[stage], step / STAGES % 2);
        __syncwarp();
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        /* The swizzle applies to addresses, so 16 more of K are simply 32 bytes further on. */
#pragma unroll
        for (int offset = 0; offset < ROW_BYTES; offset += 32)
            multiply_add(sums, describe(own_rows + offset), describe(tiles + A_BYTES + offset));
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        /* This step's products stay in flight, and the step before is done with its buffer. */
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step > 0 && is_first_lane)
            barrier_arrive(&empty[(step - 1) % STAGES]);
    }
    __syncwarp();
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(sums);
    store(sums, m, n, c);
}

/* The reference: a thread for each element of C. */
extern "C" __global__ void naive(int m, int n, int k, const __nv_bfloat16 *a,
                                 const __nv_bfloat16 *b, float *c)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum +=
            __bfloat162float(a[(size_t)row * k + i]) * __bfloat162float(b[(size_t)column * k + i]);
    c[(size_t)row * n + column] = sum;
}
