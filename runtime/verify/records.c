/* Writes what a process found for driver/src/verify/records.rs, in two files. `NAME.jsonl` has a line for
 * each site, use and finding, with the place of its counters in `NAME.counts`, which is an array of 64-bit
 * numbers. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "verify.h"

enum { PEAK_BYTES, UNSEEN_LAUNCHES, IS_INCOMPLETE, FIRST_FREE_COUNTER };
enum { MOST_COUNTERS = 1 << 22, COUNTERS_IN_PAGE = 512, MOST_USES = 1 << 16, BUCKETS = 1 << 14 };

static char folder[PATH_MAX], lines_path[PATH_MAX + 128], counts_path[PATH_MAX + 128];
static bool is_recording;
static uint64_t *counters;
static size_t counters_used = FIRST_FREE_COUNTER, counters_on_disk;
static struct use *uses[MOST_USES];
static size_t use_count, site_count;

const char *record_folder(void) { return folder; }

static void give_up_recording(void) {
    if (is_recording && counters_on_disk) counters[IS_INCOMPLETE] = true;
    if (is_recording)
        dprintf(STDERR_FILENO, "accview: warning: cannot write %s: %s\n", lines_path, strerror(errno));
    is_recording = false;
}

/* The file is opened each time, because a program may close descriptors that it does not know. */
static bool make_room_for(size_t count) {
    if (count <= counters_on_disk) return true;
    AS_GUEST;
    size_t size = (count / COUNTERS_IN_PAGE + 1) * COUNTERS_IN_PAGE;
    int file = open(counts_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool has_room =
        file >= 0 && size <= MOST_COUNTERS && !(errno = posix_fallocate(file, 0, size * sizeof *counters));
    if (has_room && !counters_on_disk)
        has_room = mmap(counters, MOST_COUNTERS * sizeof *counters, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
    if (has_room) counters_on_disk = size;
    else give_up_recording();
    if (file >= 0) close(file);
    return has_room;
}

static void *take_counters(size_t size) {
    size_t count = size / sizeof *counters;
    if (!is_recording || !make_room_for(counters_used + count)) return take_memory(size);
    counters_used += count;
    return counters + counters_used - count;
}

/* A child's work is not the parent's, and it has no device. */
static void stop_in_child(void) {
    mmap(counters, MOST_COUNTERS * sizeof *counters, PROT_READ | PROT_WRITE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    is_recording = false;
}

bool start_recording(void) {
    if (counters) return is_recording;
    AS_GUEST;
    counters = reserve(MOST_COUNTERS * sizeof *counters);
    const char *named = getenv("ACCVIEW_VERIFY");
    char host[64] = "";
    if (!named) return false;
    gethostname(host, sizeof host - 1);
    snprintf(folder, sizeof folder, "%s", named);
    /* A process keeps its number when it becomes another program. */
    for (int attempt = 0; attempt == 0 || access(counts_path, F_OK) == 0; attempt++) {
        snprintf(lines_path, sizeof lines_path, "%s/%s-%d-%d.jsonl", folder, host, (int)getpid(), attempt);
        snprintf(counts_path, sizeof counts_path, "%s/%s-%d-%d.counts", folder, host, (int)getpid(), attempt);
    }
    pthread_atfork(NULL, NULL, stop_in_child);
    is_recording = true;
    return make_room_for(FIRST_FREE_COUNTER);
}

/* The line that is being made, under the lock. It has room for three paths in which every byte is escaped. */
static char line[3 * 6 * PATH_MAX + 4096];
static size_t line_length;

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    line_length =
        smaller(line_length + vsnprintf(line + line_length, sizeof line - line_length, format, arguments),
                sizeof line - 1);
    va_end(arguments);
}

static void put_text(const char *key, const char *text) {
    put(",\"%s\":\"", key);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        put(*byte < ' ' || *byte == '"' || *byte == '\\' ? "\\u%04x" : "%c", *byte);
    put("\"");
}

struct placing {
    const char *key;
    uintptr_t address;
};

static int put_if_inside(struct dl_phdr_info *object, size_t size, void *pointer) {
    (void)size;
    const struct placing *placing = pointer;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        struct range loaded = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type != PT_LOAD || !holds(loaded, placing->address)) continue;
        static char path[PATH_MAX];
        if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path)) return true;
        put(",\"%s\":{\"address\":%" PRIuPTR, placing->key,
            (uintptr_t)(placing->address - object->dlpi_addr));
        put_text("binary", path);
        put("}");
        return true;
    }
    return false;
}

/* As an address within a program or library, if it is in one. */
static void put_address(const char *key, const void *address) {
    if (address) dl_iterate_phdr(put_if_inside, &(struct placing){key, (uintptr_t)address});
}

static void begin_line(const char *kind, const void *its_counters) {
    line_length = 0;
    put("{\"kind\":\"%s\",\"counters\":%zu", kind,
        (size_t)((uintptr_t)its_counters - (uintptr_t)counters) / sizeof *counters);
}

static void end_line(void) {
    if (!is_recording) return;
    put("}\n");
    int file = open(lines_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || write(file, line, line_length) != (ssize_t)line_length) give_up_recording();
    if (file >= 0) close(file);
}

/* One table finds sites, uses and findings again. */
struct entry {
    uintptr_t key[3];
    void *value;
    struct entry *next;
};
enum { SITE_KEY = -1, USE_KEY = -2 };

static struct entry **bucket_of(const uintptr_t key[3]) {
    static struct entry *buckets[BUCKETS];
    return &buckets[((key[0] + key[1] * 31 + key[2] * 1021) * 0x9e3779b97f4a7c15u >> 40) % BUCKETS];
}

static void *look_up(uintptr_t kind, const void *place, uintptr_t detail) {
    const uintptr_t key[3] = {kind, (uintptr_t)place, detail};
    for (struct entry *entry = __atomic_load_n(bucket_of(key), __ATOMIC_ACQUIRE); entry; entry = entry->next)
        if (memcmp(entry->key, key, sizeof key) == 0) return entry->value;
    return NULL;
}

static void remember(uintptr_t kind, const void *place, uintptr_t detail, void *value) {
    struct entry *entry = take_memory(sizeof *entry);
    *entry = (struct entry){{kind, (uintptr_t)place, detail}, value, NULL};
    entry->next = *bucket_of(entry->key);
    __atomic_store_n(bucket_of(entry->key), entry, __ATOMIC_RELEASE);
}

static struct site *begin_site(const void *code) {
    struct site *site = take_memory(sizeof *site);
    *site = (struct site){code, site_count++, take_counters(sizeof *site->counts), 0, false};
    begin_line("site", site->counts);
    put_address("code", code);
    return site;
}

struct site *reach(const void *code, enum action action, const char *routine) {
    static const char *const actions[] = {"launch", "data", "host_data", "enter",  "exit",
                                          "update", "wait", "declare",   "routine"};
    WITH_LOCK;
    struct site *site = look_up(SITE_KEY, code, 0);
    if (!site) {
        AS_GUEST;
        start_recording();
        remember(SITE_KEY, code, 0, site = begin_site(code));
        site->is_update = action == UPDATE;
        put_text("action", actions[action]);
        if (routine) put_text("routine", routine);
        end_line();
    }
    site->counts->calls++;
    return site;
}

struct site *declared_site(size_t declared_number) {
    AS_GUEST;
    struct site *site = begin_site(NULL);
    put(",\"action\":\"declare\",\"declared\":%zu", declared_number);
    end_line();
    site->counts->calls++;
    return site;
}

struct use *use_at(struct site *site, const char *name, size_t length) {
    uintptr_t hash = hash_of(name, length, 0);
    struct use *use = look_up(USE_KEY, site, hash);
    if (use) return use;
    AS_GUEST;
    remember(USE_KEY, site, hash, use = take_memory(sizeof *use));
    use->site = site;
    use->traffic = take_counters(2 * sizeof *use->traffic);
    if (length) memcpy(use->name, name, smaller(length, LONGEST_NAME));
    if (use_count + 2 < MOST_USES) uses[use->number = ++use_count] = use;
    begin_line("use", use->traffic);
    put(",\"site\":%zu", site->number);
    if (length) put_text("name", use->name);
    end_line();
    return use;
}

struct use *use_numbered(uint16_t number) { return uses[number]; }

void note_peak(size_t bytes) { counters[PEAK_BYTES] = larger(counters[PEAK_BYTES], bytes); }

void note_unseen_launch(void) { counters[UNSEEN_LAUNCHES]++; }

bool count_again(enum fault fault, const void *code, uintptr_t detail) {
    uint64_t *count = look_up(fault, code, detail);
    if (count) __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
    return count;
}

static void put_site(const char *key, const struct site *site) {
    if (site) put(",\"%s\":%zu", key, site->number);
}

void record(const struct finding *finding, uintptr_t detail) {
    static const char *const faults[] = {
        "reads_stale",        "reads_unset", "reads_overwritten", "reads_garbage",
        "reads_dropped",      "not_present", "partly_present",    "section_too_long",
        "past_section",       "unmapped",    "undeclared",        "unattached",
        "freed_while_mapped", "left_mapped", "pending",           "race",
        "removed_while_pending",
    };
    WITH_LOCK;
    if (count_again(finding->fault, finding->code, detail)) return;
    AS_GUEST;
    uint64_t *count = take_counters(sizeof *count);
    *count = 1;
    remember(finding->fault, finding->code, detail, count);
    begin_line("finding", count);
    put_text("fault", faults[finding->fault]);
    put(",\"is_on_device\":%s", finding->side == DEVICE ? "true" : "false");
    put(",\"is_write\":%s", finding->is_write ? "true" : "false");
    put(",\"other_is_write\":%s", finding->other_is_write ? "true" : "false");
    put_address("code", finding->code);
    put_address("other_code", finding->other_code);
    put_address("data", (const void *)finding->address);
    put_site("launch", finding->launch);
    put_site("other_site", finding->other_site);
    put_site("mapped_at", finding->variable ? finding->variable->site : NULL);
    put_site("culprit", finding->culprit ? finding->culprit->site : NULL);
    if (finding->culprit && *finding->culprit->name) put_text("culprit_name", finding->culprit->name);
    if (finding->loop_line) put(",\"loop_line\":%d", finding->loop_line);
    const char *name = finding->name ? finding->name : finding->variable ? finding->variable->name : "";
    if (*name) put_text("name", name);
    char subscripts[MOST_DIMENSIONS * 24] = "";
    if (finding->shape) write_subscripts(finding->shape, finding->address, subscripts, sizeof subscripts);
    put_text("subscripts", subscripts);
    const struct shape *shape = finding->shape;
    if (!shape && finding->variable) shape = &finding->variable->shape;
    bool is_c_pointer = shape && !shape->is_fortran && shape->rank && !shape->whole_size;
    put(",\"needs_section\":%s", is_c_pointer ? "true" : "false");
    end_line();
}
