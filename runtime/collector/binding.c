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

uintptr_t address_in_file(const void *code, char *path, size_t size) {
    Dl_info unused;
    struct link_map *object;
    *path = '\0';
    if (!dladdr1(code, &unused, (void **)&object, RTLD_DL_LINKMAP)) return (uintptr_t)code;
    /* The program itself has no name there, and a library's may be relative. */
    ssize_t length = *object->l_name ? 0 : readlink("/proc/self/exe", path, size - 1);
    if (length > 0) path[length] = '\0';
    if (*object->l_name) {
        size_t used = *object->l_name != '/' && getcwd(path, size) ? strlen(path) : 0;
        snprintf(path + used, size - used, "%s%s", used ? "/" : "", object->l_name);
    }
    return (uintptr_t)code - object->l_addr;
}
