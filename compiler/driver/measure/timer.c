#include "compiler/driver/measure/timer.h"

#include "compiler/driver/activity.h"
#include "runtime/host.h"
#include "runtime/tensor.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Long enough that reading the clock costs nothing, and short enough to fall between interrupts. */
#define BATCH_SECONDS 200e-6

enum { FEWEST_SAMPLES = 3, MOST_SAMPLES = 1 << 22 };

static void reset(Timer *timer) {
    for (int32_t i = 0; i < timer->call.signature.count; i++) {
        const tl_parameter *parameter = &timer->call.signature.parameters[i];
        tl_tensor *tensor = &timer->call.tensors[i];
        if (parameter->role != TL_INPUT && parameter->dtype.code == TL_STRING && timer->has_results)
            tl_string_free(*(tl_string *)tensor->data);
        if (parameter->role == TL_REF) tl_tensor_gather(&timer->given->tensors[i], tensor->data);
    }
    timer->has_results = false;
}

bool timer_sample(Timer *timer, PackedEntry *entry, double *seconds) {
    int status = TL_OK;
    *seconds = 0;
    for (int64_t done = 0; done < timer->batch && status == TL_OK;) {
        if (timer->needs_reset) reset(timer);
        int64_t end = timer->needs_reset ? done + 1 : timer->batch;
        timer->is_calling = true;
        double start = tl_clock();
        for (; done < end && status == TL_OK; done++) status = entry(timer->arguments);
        *seconds += (tl_clock() - start) / (double)timer->batch;
        timer->is_calling = false;
        timer->has_results = status == TL_OK;
    }
    return call_ok(timer->d, status);
}

/* Gives what restore_output takes. */
static int drop_output(void) {
    fflush(stdout);
    int kept = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nothing = kept < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDOUT_FILENO);
        close(nothing);
    }
    return kept;
}

static void restore_output(int kept) {
    if (kept < 0) return;
    fflush(stdout);
    dup2(kept, STDOUT_FILENO);
    close(kept);
}

bool timer_open(Timer *timer, Driver *d, const Call *given, PackedEntry *entry) {
    *timer = (Timer){.d = d, .given = given, .batch = 1};
    if (!call_copy(d, given, &timer->call)) return false;
    for (int32_t i = 0; i < given->signature.count; i++) {
        const tl_parameter *parameter = &given->signature.parameters[i];
        timer->needs_reset |= parameter->role == TL_REF ||
                              (parameter->role == TL_RESULT && parameter->dtype.code == TL_STRING);
    }
    timer->arguments = pack_arguments(d, &timer->call);
    if (!timer->arguments) return false;
    tl_set_threads(d->options.threads);
    activity_begin_call(d);
    int output = drop_output();
    double seconds;
    bool works = timer_sample(timer, entry, &seconds);
    while (works) {
        double start = tl_clock();
        works = timer_sample(timer, entry, &seconds);
        if (tl_clock() - start >= BATCH_SECONDS / 2) break;
        timer->batch *= 2;
    }
    restore_output(output);
    return works;
}

bool timer_sample_for(Timer *timer, PackedEntry *entry, double seconds, Samples *samples) {
    int output = drop_output();
    bool works = true;
    for (double end = tl_clock() + seconds;
         works && samples->count < MOST_SAMPLES &&
         (samples->count < FEWEST_SAMPLES || tl_clock() < end);) {
        double sample;
        works = timer_sample(timer, entry, &sample);
        LIST_PUSH(timer->d->arena, samples, sample);
    }
    restore_output(output);
    return works;
}

void timer_close(Timer *timer) {
    if (!timer->d) return;
    if (timer->has_results) reset(timer);
    call_release(&timer->call);
    activity_end(timer->d);
}

static int compare_samples(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double samples_quantile(Samples samples, double share) {
    if (!samples.count) return NAN;
    qsort(samples.items, samples.count, sizeof *samples.items, compare_samples);
    double position = share * (double)(samples.count - 1), part = position - floor(position);
    return (1 - part) * samples.items[(size_t)position] +
           part * samples.items[(size_t)ceil(position)];
}
