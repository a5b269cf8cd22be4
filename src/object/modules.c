#include "object/modules.h"

#include <link.h>

static int find_segment(struct dl_phdr_info *module, size_t size, void *result) {
    (void)size;
    wj_host_module *found = result;
    for (const Elf64_Phdr *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && found->start - start < segment->p_memsz) {
            *found = (wj_host_module){module->dlpi_name, module->dlpi_addr, start,
                                      start + segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

bool wj_host_module_at(const void *address, wj_host_module *found) {
    found->start = (uintptr_t)address;
    return dl_iterate_phdr(find_segment, found);
}
