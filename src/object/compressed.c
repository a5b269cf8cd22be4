// The format is in Clang's guide to the offload bundler. After the magic, the version and the
// method come the sizes, and then a hash of the plain bundle, which LLVM does not require to match.
#include "object/compressed.h"

#include "util/util.h"

#include <zlib.h>
#include <zstd.h>

enum { ZLIB, ZSTD, HASH_BYTES = 8 };

// The widths of the sizes, by version. The total counts the header too.
static const struct {
    uint8_t total, plain;
} widths[] = {[1] = {0, 4}, [2] = {4, 4}, [3] = {8, 8}};

bool wj_compressed_open(wj_bytes bytes, wj_compressed *bundle) {
    struct {
        char magic[4];
        uint16_t version, method;
    } header;
    if (!wj_bytes_read(bytes, 0, &header, sizeof header) ||
        memcmp(header.magic, WJ_COMPRESSED_MAGIC, sizeof header.magic) != 0 || !header.version ||
        header.version >= WJ_COUNT(widths) || header.method > ZSTD)
        return false;
    *bundle = (wj_compressed){.is_zstd = header.method == ZSTD};
    size_t total_width = widths[header.version].total, plain_width = widths[header.version].plain;
    uint64_t total = total_width ? 0 : bytes.size;
    uint64_t start = sizeof header + total_width + plain_width + HASH_BYTES;
    if (wj_bytes_read(bytes, sizeof header, &total, total_width) &&
        wj_bytes_read(bytes, sizeof header + total_width, &bundle->plain_size, plain_width))
        bundle->stream = wj_bytes_from(wj_bytes_part(bytes, 0, total), start);
    return true;
}

typedef struct {
    size_t used, made;
    bool ended;
} progress;

static progress from_zlib(wj_bytes stream, void *plain, size_t size) {
    uLong used = stream.size, made = size;
    bool ended = uncompress2(plain, &made, stream.data, &used) == Z_OK;
    return (progress){used, made, ended};
}

// One call goes on until the frame ends, the input runs out or the output is full. Of the window
// that it reserves, it touches only what it has decoded.
static progress from_zstd(wj_bytes stream, void *plain, size_t size) {
    ZSTD_inBuffer in = {stream.data, stream.size, 0};
    ZSTD_outBuffer out = {plain, size, 0};
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return (progress){0};
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    bool ended = ZSTD_decompressStream(context, &out, &in) == 0;
    ZSTD_freeDCtx(context);
    return (progress){in.pos, out.pos, ended};
}

static progress decompress(const wj_compressed *bundle, uint8_t *plain, size_t size) {
    if (!bundle->stream.size)
        return (progress){0};
    return (bundle->is_zstd ? from_zstd : from_zlib)(bundle->stream, plain, size);
}

size_t wj_decompress_start(const wj_compressed *bundle, uint8_t *plain, size_t size) {
    return decompress(bundle, plain, WJ_MIN(size, bundle->plain_size)).made;
}

const uint8_t *wj_decompress_all(const wj_compressed *bundle, uint8_t *plain) {
    progress all = decompress(bundle, plain, bundle->plain_size);
    return all.ended && all.made == bundle->plain_size ? bundle->stream.data + all.used : NULL;
}
