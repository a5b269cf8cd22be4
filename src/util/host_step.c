// The breakpoint must stay, since it is the debugger's. So the instruction is taken from the
// library's file, and run elsewhere under the trap flag. Only its use of RIP needs decoding.
#include "util/host_step.h"

#include "util/util.h"

#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, SLOT_BYTES = 32, SLOTS = 1024, LONGEST_INSTRUCTION = 15, PAGE = 4096 };
enum { TRAP_FLAG = 0x100 };

static struct {
    uintptr_t start, size;
    const uint8_t *clean;
} segments[MOST_SEGMENTS];
static size_t segment_count;

// They are near the libraries, so that a displacement still reaches.
static _Alignas(PAGE) uint8_t slots[SLOTS][SLOT_BYTES];
static atomic_uint slots_taken;

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uint8_t *slot;
    bool is_stepping, calls, jumps_absolutely;
    greg_t back; // From the slot to the original.
} step;

static int map_clean_code(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    int file = open(object->dlpi_name, O_RDONLY | O_CLOEXEC);
    for (unsigned i = 0; file >= 0 && i < object->dlpi_phnum && segment_count < MOST_SEGMENTS;
         i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
            continue;
        const uint8_t *whole =
            mmap(NULL, part->p_offset + part->p_filesz, PROT_READ, MAP_PRIVATE, file, 0);
        if (whole != MAP_FAILED)
            segments[segment_count++] = (__typeof__(*segments)){
                object->dlpi_addr + part->p_vaddr, part->p_filesz, whole + part->p_offset};
    }
    if (file >= 0)
        close(file);
    return 0;
}

void wj_prepare_host_steps(void) {
    if (mprotect(slots, sizeof slots, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        dl_iterate_phdr(map_clean_code, NULL);
}

static bool is_prefix(uint8_t byte) {
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || (byte & 0xf0) == 0x40 ||
           byte == 0xf0 || (byte & 0xfe) == 0xf2;
}

// NULL if the instruction has no ModRM byte.
static uint8_t *modrm_after(uint8_t *opcode) {
    switch (*opcode) {
    case 0xc5: return opcode[2] == 0x77 ? NULL : opcode + 3; // Not vzeroupper.
    case 0xc4: return opcode + 4;
    case 0x62: return opcode + 5;
    case 0x0f: break;
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0x80 ... 0x8f:
    case 0xc0:
    case 0xc1:
    case 0xc6:
    case 0xc7:
    case 0xd0 ... 0xd3:
    case 0xd8 ... 0xdf:
    case 0xf6:
    case 0xf7:
    case 0xfe:
    case 0xff: return opcode + 1;
    default: return *opcode < 0x40 && (*opcode & 7) < 4 ? opcode + 1 : NULL;
    }
    switch (opcode[1]) {
    case 0x38:
    case 0x3a: return opcode + 3;
    case 0x05:
    case 0x0b:
    case 0x31:
    case 0x77:
    case 0x80 ... 0x8f:
    case 0xa0 ... 0xa2:
    case 0xa8:
    case 0xa9:
    case 0xc8 ... 0xcf: return NULL;
    default: return opcode + 2;
    }
}

// Says whether it can run in the slot.
static bool relocate(void) {
    uint8_t *opcode = step.slot;
    while (opcode < step.slot + LONGEST_INSTRUCTION - 1 && is_prefix(*opcode))
        opcode++;
    unsigned indirect = *opcode == 0xff ? opcode[1] >> 3 & 7 : 0;
    step.calls = *opcode == 0xe8 || indirect == 2;
    step.jumps_absolutely = indirect == 2 || indirect == 4 || *opcode == 0xc2 || *opcode == 0xc3;
    if (*opcode == 0x0f && opcode[1] == 0x05) // The trap after a system call comes late.
        return false;
    uint8_t *modrm = modrm_after(opcode);
    if (!modrm || (*modrm & 0xc7) != 5)
        return true;
    int32_t displacement;
    memcpy(&displacement, modrm + 1, sizeof displacement);
    bool reaches = !__builtin_add_overflow(displacement, step.back, &displacement);
    memcpy(modrm + 1, &displacement, sizeof displacement);
    return reaches;
}

bool wj_begin_host_step(greg_t *registers) {
    if (!step.slot && slots_taken < SLOTS)
        step.slot = slots[slots_taken++ % SLOTS];
    for (size_t i = 0; step.slot && i < segment_count; i++) {
        uintptr_t offset = (uintptr_t)registers[REG_RIP] - segments[i].start;
        if (offset >= segments[i].size)
            continue;
        for (size_t at = 0; at < WJ_MIN(segments[i].size - offset, LONGEST_INSTRUCTION); at++)
            step.slot[at] = ((const volatile uint8_t *)segments[i].clean)[offset + at];
        step.back = registers[REG_RIP] - (greg_t)step.slot;
        if (!relocate())
            return false;
        registers[REG_RIP] = (greg_t)step.slot;
        registers[REG_EFL] |= TRAP_FLAG;
        return step.is_stepping = true;
    }
    return false;
}

bool wj_end_host_step(greg_t *registers) {
    if (!step.is_stepping)
        return false;
    step.is_stepping = false;
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (!step.jumps_absolutely)
        registers[REG_RIP] += step.back;
    if (step.calls)
        *(greg_t *)registers[REG_RSP] += step.back;
    return true;
}
