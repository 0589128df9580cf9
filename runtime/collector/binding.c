#define _GNU_SOURCE
#include "binding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char in_collector;

void *next_definition(const char *name) { return accinst_find_symbol_after(name, &in_collector); }

void *ask_loader(const void *code, const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info caller;
    void *library = !found && dladdr(code, &caller) ? dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) {
        found = dlsym(library, name);
        ((__typeof__(dlclose) *)next_definition("dlclose"))(library);
    }
    dlerror();
    return found == accinst_find_symbol_in(name, &in_collector) ? NULL : found;
}

void *definition_for(const void *code, const char *name) {
    void *first = next_definition(name);
    bool is_certain = !first || accinst_surely_was_loaded_at_start(first) || !accinst_find_symbol_after(name, first);
    void *bound = is_certain ? NULL : ask_loader(code, name);
    return bound ? bound : first;
}

struct holder {
    uintptr_t code, shift;
    const char *name;
};

static int find_holder(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    struct holder *holder = pointer;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t offset = holder->code - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || offset >= segment->p_memsz) continue;
        holder->shift = object->dlpi_addr;
        holder->name = object->dlpi_name;
        return true;
    }
    return false;
}

uintptr_t address_in_file(const void *code, char *path, size_t size) {
    struct holder holder = {(uintptr_t)code, 0, NULL};
    *path = '\0';
    if (!dl_iterate_phdr(find_holder, &holder)) return holder.code;
    /* The program itself has no name there, and a library's may be relative. */
    ssize_t length = *holder.name ? 0 : readlink("/proc/self/exe", path, size - 1);
    if (length > 0) path[length] = '\0';
    if (*holder.name) {
        size_t used = *holder.name != '/' && getcwd(path, size) ? strlen(path) : 0;
        snprintf(path + used, size - used, "%s%s", used ? "/" : "", holder.name);
    }
    return holder.code - holder.shift;
}
