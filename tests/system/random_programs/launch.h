// Where a work-item of a generated kernel stands, as far as the ids that it reads tell.
#pragma once
#include "../hip/check.h"

#include <elf.h>
#include <hip/hip_ext.h>

using u32 = uint32_t;

struct Shape {
    u32 block[3];
    u32 grid[3]; // In work-items, so the last workgroup of an axis may be partial.
};

// A kernel's `reads` has a bit for each axis of each of these.
enum { THREAD_ID = 1, GROUP_ID = 1 << 3, BLOCK_SIZE = 1 << 6, GROUP_COUNT = 1 << 9 };

// An axis whose id is not read has the id 0 and the extent 1.
struct Position {
    u32 thread[3], block[3], group[3], groups[3];
    u32 sizes; // A hash of the sizes that are read.
};

BOTH u32 flatten(const u32 (&id)[3], const u32 (&extent)[3]) {
    return (id[2] * extent[1] + id[1]) * extent[0] + id[0];
}

BOTH u32 volume(const u32 (&extent)[3]) {
    return extent[0] * extent[1] * extent[2];
}

BOTH u32 groups_along(const Shape &shape, u32 axis) {
    return (shape.grid[axis] + shape.block[axis] - 1) / shape.block[axis];
}

// Sizes that a kernel does not read come from its `shape` argument.
template <class K, u32 AXIS, class Source>
BOTH void read_axis(Position &at, const Shape &shape, const Source &source) {
    constexpr u32 READS = K::reads >> AXIS;
    u32 block = shape.block[AXIS], groups = groups_along(shape, AXIS);
    if constexpr (READS & BLOCK_SIZE)
        at.sizes = at.sizes * 31 + (block = source.template block<AXIS>());
    if constexpr (READS & GROUP_COUNT)
        at.sizes = at.sizes * 31 + (groups = source.template groups<AXIS>());
    if constexpr (READS & THREAD_ID)
        at.thread[AXIS] = source.template thread<AXIS>(), at.block[AXIS] = block;
    if constexpr (READS & GROUP_ID)
        at.group[AXIS] = source.template group<AXIS>(), at.groups[AXIS] = groups;
}

template <class K, class Source> BOTH Position position(const Shape &shape, const Source &source) {
    Position at = {{0, 0, 0}, {1, 1, 1}, {0, 0, 0}, {1, 1, 1}, 0};
    read_axis<K, 0>(at, shape, source);
    read_axis<K, 1>(at, shape, source);
    read_axis<K, 2>(at, shape, source);
    return at;
}

// In a partial workgroup, what blockDim gives depends on the compiler. The packet does not.
template <bool PARTIAL> struct OnGpu {
    template <u32 AXIS, class Three> __device__ static u32 along(const Three &three) {
        if constexpr (AXIS == 0)
            return three.x;
        else if constexpr (AXIS == 1)
            return three.y;
        else
            return three.z;
    }
    struct Packet {
        uint16_t header, setup, block[4];
        u32 grid[3];
    };
    __device__ static const Packet &packet() {
        return *(const Packet *)__builtin_amdgcn_dispatch_ptr();
    }
    template <u32 AXIS> __device__ u32 thread() const {
        return along<AXIS>(threadIdx);
    }
    template <u32 AXIS> __device__ u32 group() const {
        return along<AXIS>(blockIdx);
    }
    template <u32 AXIS> __device__ u32 block() const {
        return PARTIAL ? packet().block[AXIS] : along<AXIS>(blockDim);
    }
    template <u32 AXIS> __device__ u32 groups() const {
        return PARTIAL ? (packet().grid[AXIS] - 1) / block<AXIS>() + 1 : along<AXIS>(gridDim);
    }
};

struct OnHost {
    Shape shape;
    u32 thread_id[3], group_id[3];
    template <u32 AXIS> BOTH u32 thread() const {
        return thread_id[AXIS];
    }
    template <u32 AXIS> BOTH u32 group() const {
        return group_id[AXIS];
    }
    template <u32 AXIS> BOTH u32 block() const {
        return shape.block[AXIS];
    }
    template <u32 AXIS> BOTH u32 groups() const {
        return groups_along(shape, AXIS);
    }
};

inline void unflatten(u32 index, const u32 (&extent)[3], u32 (&id)[3]) {
    for (u32 axis = 0; axis < 3; index /= extent[axis++])
        id[axis] = index % extent[axis];
}

// Each workgroup's work-items, in the order of their lanes. A partial one leaves no gaps.
inline std::vector<std::vector<OnHost>> workgroups_of(const Shape &shape) {
    const u32 groups[3] = {groups_along(shape, 0), groups_along(shape, 1), groups_along(shape, 2)};
    return tabulate(volume(groups), [&](u32 group) {
        OnHost item = {shape, {}, {}};
        unflatten(group, groups, item.group_id);
        u32 size[3];
        for (u32 axis = 0; axis < 3; axis++)
            size[axis] = std::min(shape.block[axis],
                                  shape.grid[axis] - item.group_id[axis] * shape.block[axis]);
        return tabulate(volume(size), [&](u32 lane) {
            unflatten(lane, size, item.thread_id);
            return item;
        });
    });
}

// Only a module's kernels can have partial workgroups, so the program loads its own code as one.
inline hipModule_t own_module() {
    static std::vector<char> file;
    FILE *self = fopen("/proc/self/exe", "rb");
    REQUIRE(self && fseek(self, 0, SEEK_END) == 0);
    file.resize(ftell(self));
    REQUIRE(fseek(self, 0, SEEK_SET) == 0 && fread(file.data(), file.size(), 1, self) == 1);
    fclose(self);
    const auto *header = reinterpret_cast<const Elf64_Ehdr *>(file.data());
    const auto *sections = reinterpret_cast<const Elf64_Shdr *>(&file[header->e_shoff]);
    const char *names = &file[sections[header->e_shstrndx].sh_offset];
    hipModule_t module = nullptr;
    for (u32 i = 0; i < header->e_shnum; i++)
        if (strcmp(names + sections[i].sh_name, ".hip_fatbin") == 0)
            HIP(hipModuleLoadData(&module, &file[sections[i].sh_offset]));
    REQUIRE(module);
    return module;
}

inline void launch(const char *name, const Shape &shape, void **arguments) {
    static hipModule_t module = own_module();
    hipFunction_t kernel;
    HIP(hipModuleGetFunction(&kernel, module, name));
    HIP(hipExtModuleLaunchKernel(kernel, shape.grid[0], shape.grid[1], shape.grid[2],
                                 shape.block[0], shape.block[1], shape.block[2], 0, nullptr,
                                 arguments, nullptr));
}
