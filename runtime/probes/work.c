/* Passes on what a loop is about to do. Only the collector wants to know. */
#include "probes.h"

note_work *accinst_note_work;

void accinst_c_work(const char *tag, int64_t bits, int64_t bits_both_ways, int64_t operations, int64_t flags) {
    /* A region that is only counted has no frame. */
    const struct frame *top = accinst_thread.top;
    if (accinst_note_work && top && top->tag == tag_value(tag))
        accinst_note_work(top->timer, bits / 8, bits_both_ways / 8, operations, flags);
}
