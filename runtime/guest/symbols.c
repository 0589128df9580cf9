/* Finds exported symbols in the dynamic symbol tables of what is loaded, in the order of loading. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/auxv.h>

#include "guest.h"
#include "loaded.h"

struct symbol_table {
    const ElfW(Sym) *symbols;
    const char *names;
    /* Each of these three may be null. */
    const ElfW(Versym) *versions;
    const uint32_t *gnu_hash;
    const Elf_Symndx *old_hash;
};

static bool holds(const struct dl_phdr_info *object, const void *address) { return segment_at(object, address); }

static struct symbol_table table_of(const struct dl_phdr_info *object) {
    struct symbol_table table = {0};
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry && entry->d_tag != DT_NULL; entry++) {
        const void *address = address_in(object, entry);
        if (entry->d_tag == DT_SYMTAB) table.symbols = address;
        if (entry->d_tag == DT_STRTAB) table.names = address;
        if (entry->d_tag == DT_VERSYM) table.versions = address;
        if (entry->d_tag == DT_GNU_HASH) table.gnu_hash = address;
        if (entry->d_tag == DT_HASH) table.old_hash = address;
    }
    return table;
}

static bool defines(const struct symbol_table *table, size_t index, const char *name) {
    enum { OLD_VERSION = 0x8000 };
    const ElfW(Sym) *symbol = &table->symbols[index];
    bool is_old_version = table->versions && table->versions[index] & OLD_VERSION;
    return symbol->st_shndx != SHN_UNDEF && !is_old_version && strcmp(table->names + symbol->st_name, name) == 0;
}

/* The table is four words, a Bloom filter, the buckets, and a word for each symbol that is odd at a bucket's end. */
static size_t index_by_gnu_hash(const struct symbol_table *table, const char *name) {
    uint32_t bucket_count = table->gnu_hash[0], first_symbol = table->gnu_hash[1], filter_words = table->gnu_hash[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table->gnu_hash + 4) + filter_words);
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++) hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0; index++) {
        uint32_t own_hash = hashes[index - first_symbol];
        if ((own_hash | 1) == (hash | 1) && defines(table, index, name)) return index;
        if (own_hash & 1) break;
    }
    return 0;
}

/* Returns 0, which is no symbol's index, if the table lacks it. */
static size_t index_of(const struct symbol_table *table, const char *name) {
    if (table->gnu_hash) return index_by_gnu_hash(table, name);
    size_t symbol_count = table->old_hash ? table->old_hash[1] : 0;
    for (size_t index = 1; index < symbol_count; index++)
        if (defines(table, index, name)) return index;
    return 0;
}

struct search {
    const char *name;
    enum scope { EVERYWHERE, IN_OBJECT, AFTER_OBJECT } scope;
    const void *address_in_object;
    void *found;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    struct search *search = pointer;
    if (search->scope != EVERYWHERE && !holds(object, search->address_in_object)) return false;
    if (search->scope == AFTER_OBJECT) {
        search->scope = EVERYWHERE;
        return false;
    }
    struct symbol_table table = table_of(object);
    size_t index = index_of(&table, search->name);
    if (index) search->found = (void *)(object->dlpi_addr + table.symbols[index].st_value);
    return index || search->scope == IN_OBJECT;
}

static void *find(const char *name, enum scope scope, const void *address) {
    struct search search = {name, scope, address, NULL};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}

void *accinst_find_symbol(const char *name) { return find(name, EVERYWHERE, NULL); }

void *accinst_find_symbol_in(const char *name, const void *address) { return find(name, IN_OBJECT, address); }

void *accinst_find_symbol_after(const char *name, const void *address) { return find(name, AFTER_OBJECT, address); }

struct order {
    const void *address, *loader;
    bool was_seen;
};

static int seek_loader(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    struct order *order = pointer;
    order->was_seen |= holds(object, order->address);
    return holds(object, order->loader);
}

/* Whatever dlopen brings is listed after the loader itself, so what is listed before was there from the start. */
bool accinst_surely_was_loaded_at_start(const void *address) {
    AS_GUEST;
    struct order order = {address, (const void *)getauxval(AT_BASE), false};
    return dl_iterate_phdr(seek_loader, &order) && order.was_seen;
}

static int widen_to_segment(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    struct addresses *addresses = pointer;
    const ElfW(Phdr) *segment = segment_at(object, (const void *)addresses->start);
    if (segment) *addresses = (struct addresses){object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    return segment != NULL;
}

struct addresses accinst_segment_of(const void *address) {
    struct addresses addresses = {(uintptr_t)address, 1};
    dl_iterate_phdr(widen_to_segment, &addresses);
    return addresses;
}
