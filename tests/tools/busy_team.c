/* Keeps all of the runtime's shared state busy from several threads at once, for the sanitizers. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

void ps_initialize_(void), ps_dump_data_(void), ps_start_string_(const char *), ps_stop_string_(const char *);
void ps_get_timer_data_(void *), ps_free_timer_data_(void *), ps_set_metadata_(const char *, const char *);
void *ps_create_counter_(const char *), ps_sample_counter_(void *, double);
void tasktimer_command_start(const char *), tasktimer_command_stop(void);

static void split(int depth) {
    if (!depth) return;
#pragma omp task
    split(depth - 1);
#pragma omp task
    split(depth - 1);
#pragma omp taskwait
}

/* Enough names to make the file and each thread's tables grow. */
static void time_by_hand(int step) {
    for (int number = 0; number < 60; number++) {
        char name[100];
        snprintf(name, sizeof name, "timer %d of step %d", number, step);
        ps_start_string_(name);
        ps_sample_counter_(ps_create_counter_("counter"), number);
        tasktimer_command_start("command"), tasktimer_command_stop();
        ps_stop_string_(name);
    }
    void *figures[8] = {0};
    ps_set_metadata_("key", "value");
    ps_get_timer_data_(figures), ps_free_timer_data_(figures);
    ps_dump_data_();
}

static void *work(void *result) {
    static _Thread_local long cells[40];
    long *own = cells, entries = 0;
#pragma omp parallel num_threads(3)
    for (int step = 0; step < 6; step++) {
#pragma omp for
        for (int i = 0; i < 3; i++) usleep(1000 * (unsigned)((i + step) % 3));
        time_by_hand(step);
#pragma omp critical
        entries++;
#pragma omp single
#pragma omp taskgroup
        {
            split(6);
            for (int i = 0; i < 300; i++) {
#pragma omp task depend(inout : own[i % 40])
                own[i % 40]++;
#pragma omp task depend(in : own[0])
                usleep(1);
            }
        }
#pragma omp parallel num_threads(2)
        split(2);
    }
    *(long *)result = entries + own[0];
    return NULL;
}

int main(void) {
    pthread_t other;
    long results[2];
    ps_initialize_();
    pthread_create(&other, NULL, work, &results[0]);
    work(&results[1]);
    pthread_join(other, NULL);
    printf("%ld %ld\n", results[0], results[1]);
}
