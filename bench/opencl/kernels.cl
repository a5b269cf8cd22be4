// The benchmark's kernels. Every platform builds this one source, with no options.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 256
#define TILE 16

// Streaming

__kernel void saxpy(__global float *out, __global const float *x, __global const float *y, float a,
                    int n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = a * x[i] + y[i];
}

__kernel void triad4(__global float4 *out, __global const float4 *x, __global const float4 *y,
                     float a, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = a * x[i] + y[i];
}

__kernel void grayscale(__global uchar *out, __global const uchar4 *pixels, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    uchar4 pixel = pixels[i];
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

// Matrices, square and by rows

__kernel void matmul_naive(__global float *c, __global const float *a, __global const float *b,
                           int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row < n && column < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }
}

__kernel void matmul_tiled(__global float *c, __global const float *a, __global const float *b,
                           int n) {
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// Each item keeps 4 x 4 sums in registers.
__kernel void matmul_blocked(__global float *c, __global const float *a, __global const float *b,
                             int n) {
    __local float a_tile[4 * TILE][TILE], b_tile[TILE][4 * TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 4 * TILE, top = get_group_id(1) * 4 * TILE;
    float sums[4][4] = {{0}};
    for (int start = 0; start < n; start += TILE) {
        for (int i = 0; i < 4; i++) {
            a_tile[y + i * TILE][x] = a[(top + y + i * TILE) * n + start + x];
            b_tile[y][x + i * TILE] = b[(start + y) * n + left + x + i * TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) {
            float from_b[4];
            for (int j = 0; j < 4; j++)
                from_b[j] = b_tile[k][x + j * TILE];
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sums[i][j] += a_tile[y + i * TILE][k] * from_b[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(top + y + i * TILE) * n + left + x + j * TILE] = sums[i][j];
}

__kernel void transpose_naive(__global float *out, __global const float *in, int n) {
    size_t x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n)
        out[x * n + y] = in[y * n + x];
}

__kernel void transpose_tiled(__global float *out, __global const float *in, int n) {
    __local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + x < n && top + y < n)
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < n && left + y < n)
        out[(left + y) * n + top + x] = tile[x][y];
}

// Particles

__kernel void nbody(__global float4 *accelerations, __global const float4 *bodies, int n) {
    __local float4 tile[GROUP];
    int id = get_local_id(0);
    float4 self = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int start = 0; start < n; start += GROUP) {
        tile[id] = bodies[start + id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < GROUP; j++) {
            float3 d = tile[j].xyz - self.xyz;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
            sum += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0);
}

__kernel void coulomb_double(__global double *potentials, __global const double *x,
                             __global const double *y, __global const double *charges, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    double sum = 0;
    for (int j = 0; j < n; j++) {
        double dx = x[j] - x[i], dy = y[j] - y[i];
        if (j != i)
            sum += charges[j] / sqrt(dx * dx + dy * dy);
    }
    potentials[i] = sum;
}

// Points are stored by feature.
__kernel void nearest_centre(__global float *distances, __global const float *points,
                             __constant float *centres, int n, int centre_count, int features) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float best = FLT_MAX;
    for (int centre = 0; centre < centre_count; centre++) {
        float sum = 0;
        for (int f = 0; f < features; f++) {
            float d = points[f * n + i] - centres[centre * features + f];
            sum += d * d;
        }
        if (sum < best)
            best = sum;
    }
    distances[i] = best;
}

// Stencils

__kernel void jacobi(__global float *out, __global const float *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x >= width || y >= height)
        return;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
    else
        out[i] = in[i];
}

__kernel void heat3d_double(__global double *out, __global const double *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
#define AT(x, y, z) in[((z) * n + (y)) * n + (x)]
    double around = AT(max(x - 1, 0), y, z) + AT(min(x + 1, n - 1), y, z) +
                    AT(x, max(y - 1, 0), z) + AT(x, min(y + 1, n - 1), z) +
                    AT(x, y, max(z - 1, 0)) + AT(x, y, min(z + 1, n - 1));
    out[(z * n + y) * n + x] = 0.4 * AT(x, y, z) + 0.1 * around;
}

__kernel void convolution(__global float *out, __global const float *in, __constant float *weights,
                          int width, int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
            sum +=
                in[row * width + column] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
        }
    out[y * width + x] = sum;
}

__kernel void sobel(__global uchar *out, __global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int up = max(y - 1, 0) * width, row = y * width, down = min(y + 1, height - 1) * width;
    int gx = in[up + right] + 2 * in[row + right] + in[down + right] - in[up + left] -
             2 * in[row + left] - in[down + left];
    int gy = in[down + left] + 2 * in[down + x] + in[down + right] - in[up + left] -
             2 * in[up + x] - in[up + right];
    out[row + x] = min((abs(gx) + abs(gy)) / 4, 255u);
}

// Reductions, scans, histograms and sorting

__kernel void reduce(__global float *sums, __global const float *in, int n) {
    __local float partial[GROUP];
    size_t id = get_local_id(0), i = get_global_id(0);
    partial[id] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (id < stride)
            partial[id] += partial[id + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}

// One workgroup for each row.
__kernel void matvec(__global float *out, __global const float *matrix, __global const float *x,
                     int n) {
    __local float partial[GROUP];
    int id = get_local_id(0), row = get_group_id(0);
    float sum = 0;
    for (int column = id; column < n; column += GROUP)
        sum += matrix[(size_t)row * n + column] * x[column];
    partial[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride >>= 1) {
        if (id < stride)
            partial[id] += partial[id + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        out[row] = partial[0];
}

__kernel void scan_groups(__global uint *out, __global uint *totals, __global const uint *in,
                          int n) {
    __local uint sums[GROUP];
    int id = get_local_id(0), i = get_global_id(0);
    sums[id] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < GROUP; offset *= 2) {
        uint before = id >= offset ? sums[id - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        out[i] = sums[id];
    if (id == GROUP - 1)
        totals[get_group_id(0)] = sums[id];
}

__kernel void scan_add(__global uint *out, __global const uint *totals, int n) {
    int i = get_global_id(0), group = get_group_id(0);
    if (group > 0 && i < n)
        out[i] += totals[group - 1];
}

__kernel void clear(__global uint *out) {
    out[get_global_id(0)] = 0;
}

__kernel void histogram(__global uint *bins, __global const uchar *in, int n) {
    __local uint counts[GROUP];
    int id = get_local_id(0);
    counts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[id], counts[id]);
}

// The steps of a bitonic sort that stay within a workgroup, for runs from `first` to `last` long.
__kernel void bitonic_local(__global uint *out, __global const uint *in, int first, int last) {
    __local uint keys[2 * GROUP];
    uint id = get_local_id(0), base = get_group_id(0) * 2 * GROUP;
    keys[id] = in[base + id];
    keys[id + GROUP] = in[base + id + GROUP];
    for (uint run = first; run <= last; run *= 2)
        for (uint stride = min(run / 2, (uint)GROUP); stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * id - (id & (stride - 1)), a = keys[low], b = keys[low + stride];
            if ((a > b) == (((base + low) & run) == 0)) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + id] = keys[id];
    out[base + id + GROUP] = keys[id + GROUP];
}

__kernel void bitonic_global(__global uint *keys, int run, int stride) {
    uint i = get_global_id(0), low = 2 * i - (i & (stride - 1));
    uint a = keys[low], b = keys[low + stride];
    bool rising = (low & run) == 0;
    keys[low] = rising ? min(a, b) : max(a, b);
    keys[low + stride] = rising ? max(a, b) : min(a, b);
}

// Divergent loops

// The orbit is chaotic, so each rounding is spelled out.
__kernel void mandelbrot(__global uint *out, int n, float step, int limit) {
    int column = get_global_id(0), row = get_global_id(1), count = 0;
    float cx = column * step - 2.25f, cy = row * step - 1.5f, x = 0, y = 0;
    while (count < limit && fma(x, x, y * y) <= 4) {
        float next = fma(x, x, fma(-y, y, cx));
        y = fma(2 * x, y, cy);
        x = next;
        count++;
    }
    out[row * n + column] = count;
}

__kernel void collatz(__global uint *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint steps = 0;
    for (ulong x = i + 1; x != 1; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    out[i] = steps;
}

// Integer hashing

// MurmurHash3 of records of `words` words, stored by word.
__kernel void murmur(__global uint *out, __global const uint *in, int n, int words) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint hash = 0;
    for (int word = 0; word < words; word++) {
        hash ^= rotate(in[word * n + i] * 0xcc9e2d51, 15u) * 0x1b873593;
        hash = rotate(hash, 13u) * 5 + 0xe6546b64;
    }
    hash ^= 4 * words;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    out[i] = hash ^ hash >> 16;
}

__kernel void philox(__global uint4 *out, int seed) {
    uint4 x = (uint4)(get_global_id(0), 0, 0, 0);
    uint2 key = (uint2)(seed, 0);
    for (int round = 0; round < 10; round++) {
        x = (uint4)(mul_hi(0xcd9e8d57u, x.z) ^ x.y ^ key.x, 0xcd9e8d57u * x.z,
                    mul_hi(0xd2511f53u, x.x) ^ x.w ^ key.y, 0xd2511f53u * x.x);
        key += (uint2)(0x9e3779b9u, 0xbb67ae85u);
    }
    out[get_global_id(0)] = x;
}

__kernel void xtea(__global uint2 *out, __global const uint2 *in, __constant uint *key, int n) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    uint2 v = in[i];
    for (uint round = 0, sum = 0; round < 32; round++) {
        v.x += ((v.y << 4 ^ v.y >> 5) + v.y) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        v.y += ((v.x << 4 ^ v.x >> 5) + v.x) ^ (sum + key[sum >> 11 & 3]);
    }
    out[i] = v;
}

// Transcendentals

float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series =
        0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f)));
    float tail = 0.39894228f * exp(-0.5f * d * d) * k * series;
    return d > 0 ? 1 - tail : tail;
}

__kernel void black_scholes(__global float *calls, __global const float *prices,
                            __global const float *strikes, __global const float *years, float rate,
                            float volatility, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float price = prices[i], strike = strikes[i], t = years[i], spread = volatility * sqrt(t);
    float d = (log(price / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
    calls[i] = price * normal_cdf(d) - strike * exp(-rate * t) * normal_cdf(d - spread);
}

__kernel void dft(__global float2 *out, __global const float *in, int n) {
    int k = get_global_id(0);
    float2 sum = 0;
    for (int t = 0; t < n; t++) {
        float angle = -2 * M_PI_F * (k * t & (n - 1)) / n;
        sum += in[t] * (float2)(cos(angle), sin(angle));
    }
    out[k] = sum;
}

__kernel void gelu(__global float *out, __global const float *in, int n) {
    size_t i = get_global_id(0);
    if (i < n) {
        float x = in[i];
        out[i] = 0.5f * x * (1 + tanh(0.79788456f * (x + 0.044715f * x * x * x)));
    }
}

// Sparse gathers

__kernel void spmv_csr(__global float *out, __global const int *starts, __global const int *columns,
                       __global const float *values, __global const float *x, int n) {
    int row = get_global_id(0);
    if (row >= n)
        return;
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    out[row] = sum;
}

__kernel void spmv_ell(__global float *out, __global const int *columns,
                       __global const float *values, __global const float *x, int n, int width) {
    int row = get_global_id(0);
    if (row >= n)
        return;
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += values[i * n + row] * x[columns[i * n + row]];
    out[row] = sum;
}

__kernel void binary_search(__global uint *out, __global const uint *sorted,
                            __global const uint *keys, int size, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint key = keys[i];
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[i] = low;
}

__kernel void empty(void) {}
