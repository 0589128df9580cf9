/* A program that calls PerfStubs and TaskStubs itself. It links with our stubs or with upstream's, and prints what its
 * queries give. Its argument is a timer's name. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

struct space {
    int type;
    uint64_t device, instance;
};
struct argument {
    int type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
    const char *name;
};
struct timers {
    unsigned count, threads, metrics;
    char **names, **metric_names;
    double *values;
};
struct counters {
    unsigned count, threads;
    char **names;
    double *samples, *sums, *least, *most, *squares;
};
struct metadata {
    unsigned count;
    char **names, **values;
};

void ps_initialize_(void), ps_finalize_(void), ps_pause_measurement_(void), ps_resume_measurement_(void);
void *ps_timer_create_(const char *), ps_timer_start_(void *), ps_timer_stop_(void *), ps_dump_data_(void);
void ps_start_string_(const char *), ps_stop_string_(const char *), ps_stop_current_(void);
void ps_dynamic_phase_start_(const char *, int), ps_dynamic_phase_stop_(const char *, int);
void *ps_create_counter_(const char *), ps_sample_counter_(void *, double);
void ps_set_parameter_(const char *, int64_t), ps_set_metadata_(const char *, const char *);
void ps_get_timer_data_(struct timers *), ps_get_counter_data_(struct counters *), ps_get_metadata_(struct metadata *);
void ps_free_timer_data_(struct timers *), ps_free_counter_data_(struct counters *),
    ps_free_metadata_(struct metadata *);
void tasktimer_initialize(void), *tasktimer_create(void *, const char *, uint64_t, const uint64_t *, uint64_t);
void tasktimer_schedule(void *, struct argument *, uint64_t), tasktimer_start(void *, struct space *);
void tasktimer_stop(void *), tasktimer_destroy(void *), tasktimer_mark(const char *);
void tasktimer_data_transfer_start(uint64_t, struct space *, const char *, const void *, struct space *, const char *,
                                   const void *);
void tasktimer_data_transfer_stop(uint64_t), tasktimer_command_start(const char *), tasktimer_command_stop(void);
void tasktimer_sample_value(const char *, double);

static void timers(const char *name) {
    void *outer = ps_timer_create_("outer [{hand.c} {3}]"), *counter = ps_create_counter_("residual");
    ps_set_metadata_("solver", "old");
    ps_set_metadata_("solver", name);
    ps_timer_start_(outer);
    ps_set_parameter_("size", 64);
    for (int step = 0; step < 2; step++) {
        ps_dynamic_phase_start_("step", step);
        ps_start_string_(name);
        ps_sample_counter_(counter, 1.5 + step);
        step ? ps_stop_string_(name) : ps_stop_current_();
        ps_dynamic_phase_stop_("step", step);
    }
    ps_pause_measurement_();
    ps_timer_start_(outer);
    ps_start_string_("paused");
    ps_sample_counter_(counter, 99);
    ps_stop_string_("paused");
    ps_timer_stop_(outer);
    ps_resume_measurement_();
    usleep(50000);
    ps_timer_stop_(outer);
    ps_dump_data_();
}

static void queries(void) {
    struct timers timers;
    struct counters counters;
    struct metadata metadata;
    ps_get_timer_data_(&timers), ps_get_counter_data_(&counters), ps_get_metadata_(&metadata);
    printf("%u timers; %s has %s %g and waited: %d\n", timers.count, timers.names[0], timers.metric_names[0],
           timers.values[0], timers.values[1] >= 49900 && timers.values[2] <= timers.values[1]);
    printf("%s: %g %g %g %g %g\n", counters.names[0], *counters.samples, *counters.sums, *counters.least,
           *counters.most, *counters.squares);
    printf("%s=%s\n", metadata.names[0], metadata.values[0]);
    ps_free_timer_data_(&timers), ps_free_counter_data_(&counters), ps_free_metadata_(&metadata);
}

/* `first` and `second` overlap, and `last` follows both. */
static void tasks(const char *name) {
    struct space host = {0, 0, 0}, device = {1, 0, 0};
    void *first = tasktimer_create(NULL, "first", 11, NULL, 0), *second = tasktimer_create(NULL, "second", 12, NULL, 0);
    tasktimer_start(first, &host), usleep(20000);
    tasktimer_start(second, &host), usleep(20000);
    tasktimer_stop(first), tasktimer_destroy(first), usleep(20000);
    tasktimer_stop(second), tasktimer_destroy(second);
    void *last = tasktimer_create(NULL, "last", 13, (uint64_t[]){11, 12}, 2);
    struct argument arguments[] = {
        {0, {.integer = -7}, "rows"}, {3, {.text = name}, "label"}, {2, {.real = 0.5}, (char *)8}};
    tasktimer_schedule(last, arguments, 3);
    tasktimer_start(last, &host);
    tasktimer_data_transfer_start(1, &host, "a", NULL, &device, "b", NULL);
    tasktimer_data_transfer_start(2, &device, "b", NULL, &host, NULL, NULL);
    tasktimer_data_transfer_stop(1), usleep(20000), tasktimer_data_transfer_stop(2);
    tasktimer_command_start("command"), tasktimer_command_stop();
    tasktimer_sample_value("queue", 4), tasktimer_mark("checkpoint");
    tasktimer_stop(last), tasktimer_destroy(last);
}

int main(int count, char **arguments) {
    ps_initialize_(), tasktimer_initialize();
    timers(arguments[count - 1]);
    queries();
    tasks(arguments[count - 1]);
    ps_finalize_();
}
