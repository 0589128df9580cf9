/* A program may test for MPI or OpenMP by a weak reference, as in `if (MPI_Init)`. The loader binds that to
 * our stand-in even where there is no such library. This gives it the null that it would have had. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../guest/loaded.h"
#include "binding.h"

/* The references of a program or a library. Plain calls are in a table of their own, and are never tested. */
struct references {
    const ElfW(Rela) *all, *calls;
    /* Those before `first_named` have no symbol. */
    size_t first_named, count, call_count;
    const ElfW(Sym) *symbols;
    const char *names;
    bool has_constructors;
};

static struct references references_of(const struct dl_phdr_info *object) {
    struct references references = {0};
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry && entry->d_tag != DT_NULL; entry++) {
        const void *address = address_in(object, entry);
        if (entry->d_tag == DT_RELA) references.all = address;
        if (entry->d_tag == DT_RELASZ) references.count = entry->d_un.d_val / sizeof *references.all;
        if (entry->d_tag == DT_RELACOUNT) references.first_named = entry->d_un.d_val;
        if (entry->d_tag == DT_JMPREL) references.calls = address;
        if (entry->d_tag == DT_PLTRELSZ) references.call_count = entry->d_un.d_val / sizeof *references.calls;
        if (entry->d_tag == DT_SYMTAB) references.symbols = address;
        if (entry->d_tag == DT_STRTAB) references.names = address;
        /* The compiler gives every library one. */
        if (entry->d_tag == DT_INIT_ARRAYSZ) references.has_constructors = entry->d_un.d_val > sizeof(void *);
        /* Its references are in its code, which cannot be written. */
        if (entry->d_tag == DT_TEXTREL) return (struct references){0};
    }
    return references;
}

/* The collector's other functions, such as those of PerfStubs, are meant to be found. */
static bool is_stand_in(const char *name) {
    static const char *const prefixes[] = {"MPI_", "PMPI_", "mpi_", "GOMP_", "GOACC_", "omp_", "__kmpc_"};
    for (size_t at = 0; at < sizeof prefixes / sizeof *prefixes; at++)
        if (strncmp(name, prefixes[at], strlen(prefixes[at])) == 0) return true;
    return false;
}

/* The name that a reference has, if it is a weak one to MPI or OpenMP, or else null. */
static const char *weak_name_of(const struct references *references, const ElfW(Rela) *reference) {
    const ElfW(Sym) *symbol = &references->symbols[ELF64_R_SYM(reference->r_info)];
    bool is_weak_reference = symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
    const char *name = references->names + symbol->st_name;
    return is_weak_reference && is_stand_in(name) ? name : NULL;
}

/* Whether it calls a function of MPI or OpenMP that is neither loaded nor one of ours. */
static bool lacks_a_function(const struct references *references) {
    for (size_t at = 0; at < references->call_count; at++) {
        const char *name = weak_name_of(references, &references->calls[at]);
        if (name && !accinst_find_symbol(name)) return true;
    }
    for (size_t at = references->first_named; at < references->count; at++) {
        const char *name = weak_name_of(references, &references->all[at]);
        if (name && !accinst_find_symbol(name)) return true;
    }
    return false;
}

/* When it has bound them, the loader makes the whole pages of one segment read-only. */
static void clear(const struct dl_phdr_info *object, void *reference) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)reference & -page_size;
    const ElfW(Phdr) *sealed = segment_of_type(object, PT_GNU_RELRO);
    uintptr_t start = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
    uintptr_t end = sealed ? start + sealed->p_memsz : 0;
    bool is_sealed = page >= (start & -page_size) && page < (end & -page_size);
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    memset(reference, 0, sizeof(void *));
    if (is_sealed) mprotect((void *)page, page_size, PROT_READ);
}

static int clear_references_in(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    const struct addresses *our_code = pointer;
    struct references references = references_of(object);
    /* A library's constructor may have kept what it saw, as in `has_mpi = MPI_Barrier != 0`, and its calls
     * would now go through null. That is risked only if the library could crash by finding our functions. */
    bool may_have_looked = *object->dlpi_name && references.has_constructors;
    if (may_have_looked && !lacks_a_function(&references)) return false;
    for (size_t at = references.first_named; at < references.count; at++) {
        const char *name = weak_name_of(&references, &references.all[at]);
        if (!name) continue;
        void *reference = (void *)(object->dlpi_addr + references.all[at].r_offset);
        uintptr_t target;
        memcpy(&target, reference, sizeof target);
        if (target - our_code->start < our_code->size && !next_definition(name)) clear(object, reference);
    }
    return false;
}

/* It runs before the program's constructors, but after those of its libraries. */
static __attribute__((constructor)) void clear_weak_references(void) {
    AS_GUEST;
    struct addresses our_code = accinst_segment_of((const void *)clear_weak_references);
    if (sizeof(void *) == sizeof(Elf64_Addr)) dl_iterate_phdr(clear_references_in, &our_code);
}
