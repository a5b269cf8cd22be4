// Variables of each kind. A comment names a line.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstring>

enum class Colour : short { red = -1, green, blue = 7 };
enum { ITEMS = 96, GROUPS = 2 };

struct Point {
    float x;
    double y;
};

struct Base {
    int inherited;
};

struct Shape : Base {
    Point corners[2];
    unsigned low : 3;
    int high : 9;
    Colour colour;

    __device__ __noinline__ int scaled(int factor) const {
        return inherited * factor; // method
    }
};

struct Large {
    long values[40];
};

union Bits {
    unsigned number;
    float real;
};

typedef int four_ints __attribute__((ext_vector_type(4)));

__global__ void scalars(int *out, long offset, float scale) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    bool is_odd = item % 2;
    char letter = 'a' + item % 26;
    signed char tiny = -item;
    unsigned short narrow = 65535 - item;
    long wide = offset * item;
    unsigned long long huge = ~0ULL - item;
    float single = scale * item;
    double twice = 0.1 * item;
    _Float16 half = 0.25f * item;
    constexpr int fixed = 42;
    int *cell = out + item, *nowhere = nullptr, &alias = item;
    *cell =
        is_odd + letter + tiny + narrow + wide + huge + single + twice + half + fixed; // scalars
}

__global__ void aggregates(int *out, Point origin, Large large) {
    __shared__ int tile[ITEMS];
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    int row[3] = {item, -item, 7};
    short grid[2][2] = {{1, 2}, {3, (short)item}};
    int many[300];
    for (int i = 0; i < 300; i++)
        many[i] = i + item;
    char name[8] = "a\"b\n";
    Shape shape = {{item}, {origin, {2.5f, -1.0 * item}}, 5, -item, Colour::blue};
    Bits bits = {0x3fc00000};
    float4 vector = make_float4(1, 2, 3, item);
    four_ints ints = {item, 1, 2, 3};
    tile[threadIdx.x] = row[0] + grid[1][1] + many[299] + name[0] + bits.number; // aggregates
    __syncthreads();
    out[item] =
        tile[0] + shape.scaled(3) + vector.w + ints.x + large.values[39]; // after the barrier
}

__device__ __forceinline__ int inlined(int value) {
    int doubled = 2 * value;
    return doubled + 1; // inlined
}

__device__ __noinline__ int called(int value, Large large, Point point) {
    int sum = value + large.values[1] + point.y;
    return sum + 1; // called
}

__device__ __noinline__ int realigned(int value) {
    alignas(64) int aligned = value + 5;
    return aligned + 1; // realigned
}

__device__ __noinline__ int factorial(int n) {
    int rest = n > 1 ? factorial(n - 1) : 1;
    return n * rest; // recursive
}

__global__ void functions(int *out, Large large) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = inlined(item) + inlined(item + 1000);
    sum += called(item, large, {1, 20}) + realigned(item);
    out[item] = sum;
}

__global__ void recursion(int *out) {
    out[0] = factorial(3);
}

__global__ void control(int *out) {
    int item = threadIdx.x, total = 0;
    for (int round = 0; round < 3; round++) {
        int item = 100 + round;
        total += item; // loop
    }
    if (item % 32 == 7) {
        total = -total; // then
    } else {
        total += 1; // else
    }
    out[item] = total; // joined
    // nothing
}

template <class... Types> __device__ __noinline__ int packed(Types... values) {
    return (values + ...); // pack
}

__global__ void names(int *out) {
    int hidden = 1, list[2] = {3, 4};
    _Complex float turn = {1, 2};
    Point point = {5, 6};
    auto &[first, second] = point;
    for (int each : list) {
        int hidden = each + packed(7, 8, 9); // declares
        *out = hidden + first + second + __real__ turn;
    }
}

__global__ void plane(int *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * 16 + x] = x + y; // plane
}

__global__ void registers(int *out, int factor) {
    int item = threadIdx.x, product = item * factor, unused = item * 77;
    long wide = ((long)product << 33) + item;
    asm volatile("s_nop 0" : "+v"(product), "+v"(wide));
    asm volatile("s_nop 1" ::"v"(product), "v"(wide), "v"(item), "s"(factor)); // registers
    out[item] = product + wide;
}

__device__ __noinline__ int load(const int *from, long index) {
    return from[index]; // load
}

__global__ void faulty(int *cells, long stride, int limit) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    long index = item == 77 ? stride : item;
    assert(item != limit);            // assert
    cells[item] = load(cells, index); // caller
}

__global__ void writers(int *cells, double *reals) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    cells[item] = 1000 + item; // write
    reals[item] = 0.5 * item;  // write double
    if (item == 70)
        atomicAdd(cells + 5, 3); // atomic
    if (item == 71)
        atomicCAS(cells + 255, 12, 34);
}

int main(int argc, char **argv) {
    int *out;
    double *reals;
    Large large;
    for (long i = 0; i < 40; i++)
        large.values[i] = 10 * i;
    if (hipMalloc(&out, 256 * sizeof *out) != hipSuccess) // made
        return 2;
    if (hipMalloc(&reals, 256 * sizeof *reals) != hipSuccess) // made doubles
        return 2;
    const auto is = [&](const char *name) { return argc > 1 && !strcmp(argv[1], name); };
    if (is("managed") && hipMallocManaged(&out, 1024) != hipSuccess) // managed
        return 2;
    if (is("pinned") && hipHostMalloc(&out, 1024) != hipSuccess) // pinned
        return 2;
    if (is("pooled") && hipMallocAsync((void **)&out, 1024, nullptr) != hipSuccess) // pooled
        return 2;
    if (is("faulty"))
        faulty<<<GROUPS, ITEMS>>>(out, atol(argv[2]), atoi(argv[3]));
    if (is("writers") || is("managed") || is("pinned") || is("pooled"))
        writers<<<GROUPS, ITEMS>>>(out, reals);
    if (is("scalars"))
        scalars<<<GROUPS, ITEMS>>>(out, -10000000000, 1.5f);
    if (is("aggregates"))
        aggregates<<<GROUPS, ITEMS>>>(out, {0.5f, 1e100}, large);
    if (is("functions"))
        functions<<<GROUPS, ITEMS>>>(out, large);
    if (is("recursion"))
        recursion<<<1, 1>>>(out);
    if (is("names"))
        names<<<1, 1>>>(out);
    if (is("control"))
        control<<<1, ITEMS>>>(out);
    if (is("plane"))
        plane<<<dim3(2, 2), dim3(8, 8)>>>(out);
    if (is("registers"))
        registers<<<1, ITEMS>>>(out, 3);
    printf("%p\n", out);
    return hipMemcpy(&large, out, sizeof large, hipMemcpyDefault) != hipSuccess;
}
