/* Reads the ELF headers of a program or a library that is loaded. It needs _GNU_SOURCE. */
#ifndef ACCINST_LOADED_H
#define ACCINST_LOADED_H

#include <link.h>
#include <stdint.h>

static inline const ElfW(Phdr) *segment_of_type(const struct dl_phdr_info *object, ElfW(Word) type) {
    for (size_t at = 0; at < object->dlpi_phnum; at++)
        if (object->dlpi_phdr[at].p_type == type) return &object->dlpi_phdr[at];
    return NULL;
}

static inline const ElfW(Phdr) *segment_at(const struct dl_phdr_info *object, const void *address) {
    for (size_t at = 0; at < object->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
        uintptr_t offset = (uintptr_t)address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return segment;
    }
    return NULL;
}

static inline const ElfW(Dyn) *dynamic_section(const struct dl_phdr_info *object) {
    const ElfW(Phdr) *segment = segment_of_type(object, PT_DYNAMIC);
    return segment ? (const void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
}

/* The loader has made an entry's address absolute, unless the section is read-only. */
static inline const void *address_in(const struct dl_phdr_info *object, const ElfW(Dyn) *entry) {
    const void *stored = (const void *)entry->d_un.d_ptr;
    return segment_at(object, stored) ? stored : (const void *)(object->dlpi_addr + entry->d_un.d_ptr);
}

#endif
