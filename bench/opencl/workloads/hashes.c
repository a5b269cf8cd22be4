#include "native.h"

enum { RECORDS = 1000000, WORDS = 8, COUNTERS = 1 << 21, SEED = 2024, BLOCKS = 1 << 19 };

#define ROTATE(x, bits) ((x) << (bits) | (x) >> (32 - (bits)))

static void murmur_prepare(void) {
    launch("murmur", line(RECORDS, 256), "bbii", output(RECORDS, U32, 0),
           random_bytes(4 * WORDS * RECORDS), RECORDS, WORDS);
}

static void murmur_native(void *out, void *const *in) {
    const uints *words = in[0];
    PARALLEL
    for (int i = 0; i < RECORDS / LANES; i++) {
        uints hash = {0};
        for (int word = 0; word < WORDS; word++) {
            hash ^= ROTATE(words[word * (RECORDS / LANES) + i] * 0xcc9e2d51, 15) * 0x1b873593;
            hash = ROTATE(hash, 13) * 5 + 0xe6546b64;
        }
        hash ^= 4 * WORDS;
        hash = (hash ^ hash >> 16) * 0x85ebca6b;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35;
        ((uints *)out)[i] = hash ^ hash >> 16;
    }
}

static void murmur_reference(double *want, void *const *in) {
    const uint32_t(*words)[RECORDS] = in[0];
    for (int i = 0; i < RECORDS; i++) {
        uint32_t hash = 0;
        for (int word = 0; word < WORDS; word++) {
            uint32_t mixed = words[word][i] * 0xcc9e2d51;
            hash = ROTATE(hash ^ ROTATE(mixed, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
        }
        hash ^= 4 * WORDS;
        hash ^= hash >> 16;
        hash *= 0x85ebca6b;
        hash ^= hash >> 13;
        hash *= 0xc2b2ae35;
        want[i] = hash ^ hash >> 16;
    }
}

static void philox_prepare(void) {
    launch("philox", line(COUNTERS, 256), "bi", output(4 * COUNTERS, U32, 0), SEED);
}

// Words stay in 64-bit lanes, whose upper halves the multiplication ignores.
static void philox_native(void *out, void *const *in) {
    enum { WIDE = LANES / 2 };
    (void)in;
    PARALLEL
    for (int start = 0; start < COUNTERS; start += WIDE) {
        longs a = (longs)(start + (lane_numbers() >> 1)), b = {0}, c = {0}, d = {0};
        UNROLLED
        for (uint32_t round = 0; round < 10; round++) {
            integer_vector first =
                INTRINSIC(mul_epu32)((integer_vector)a, INTRINSIC(set1_epi32)((int)0xd2511f53));
            integer_vector second =
                INTRINSIC(mul_epu32)((integer_vector)c, INTRINSIC(set1_epi32)((int)0xcd9e8d57));
            a = (longs)INTRINSIC(srli_epi64)(second, 32) ^ b ^ (SEED + round * 0x9e3779b9);
            c = (longs)INTRINSIC(srli_epi64)(first, 32) ^ d ^ round * 0xbb67ae85;
            b = (longs)second, d = (longs)first;
        }
        longs low = (a & 0xffffffff) | b << 32, high = (c & 0xffffffff) | d << 32;
        for (int i = 0; i < WIDE; i++) {
            ((int64_t *)out)[2 * (start + i)] = low[i];
            ((int64_t *)out)[2 * (start + i) + 1] = high[i];
        }
    }
}

static void philox_reference(double *want, void *const *in) {
    (void)in;
    for (int i = 0; i < COUNTERS; i++) {
        uint32_t x[4] = {i}, key[2] = {SEED};
        for (int round = 0; round < 10; round++) {
            uint64_t first = 0xd2511f53ull * x[0], second = 0xcd9e8d57ull * x[2];
            x[0] = second >> 32 ^ x[1] ^ key[0], x[1] = second;
            x[2] = first >> 32 ^ x[3] ^ key[1], x[3] = first;
            key[0] += 0x9e3779b9, key[1] += 0xbb67ae85;
        }
        for (int word = 0; word < 4; word++)
            want[4 * i + word] = x[word];
    }
}

static void xtea_prepare(void) {
    void *blocks = random_bytes(8 * BLOCKS), *key = random_bytes(16);
    launch("xtea", line(BLOCKS, 256), "bbbi", output(2 * BLOCKS, U32, 0), blocks, key, BLOCKS);
}

static void xtea_native(void *out, void *const *in) {
    enum { BATCH = 4 * LANES };
    const uint32_t(*blocks)[2] = in[0], *key = in[1];
    PARALLEL
    for (int start = 0; start < BLOCKS; start += BATCH) {
        uint32_t x[BATCH], y[BATCH];
        for (int i = 0; i < BATCH; i++)
            x[i] = blocks[start + i][0], y[i] = blocks[start + i][1];
        for (uint32_t round = 0, sum = 0; round < 32; round++, sum += 0x9e3779b9) {
            uint32_t next = sum + 0x9e3779b9;
            uint32_t first = sum + key[sum & 3], second = next + key[next >> 11 & 3];
            for (int i = 0; i < BATCH; i++) {
                x[i] += ((y[i] << 4 ^ y[i] >> 5) + y[i]) ^ first;
                y[i] += ((x[i] << 4 ^ x[i] >> 5) + x[i]) ^ second;
            }
        }
        uint32_t(*to)[2] = (uint32_t(*)[2])out + start;
        for (int i = 0; i < BATCH; i++)
            to[i][0] = x[i], to[i][1] = y[i];
    }
}

static void xtea_reference(double *want, void *const *in) {
    const uint32_t *words = in[0], *key = in[1];
    for (int i = 0; i < 2 * BLOCKS; i += 2) {
        uint32_t x = words[i], y = words[i + 1], sum = 0;
        for (int round = 0; round < 32; round++) {
            x += ((y << 4 ^ y >> 5) + y) ^ (sum + key[sum % 4]);
            sum += 0x9e3779b9;
            y += ((x << 4 ^ x >> 5) + x) ^ (sum + key[sum / 2048 % 4]);
        }
        want[i] = x, want[i + 1] = y;
    }
}

const workload hash_workloads[] = {
    {"murmur", murmur_prepare, murmur_native, murmur_reference},
    {"philox", philox_prepare, philox_native, philox_reference},
    {"xtea", xtea_prepare, xtea_native, xtea_reference},
    {0},
};
