/* profile.c: sums up a replayed trace, in memory that outlives the simulation's process. */
#include "runtime/tensix/costs.h"
#include "runtime/tensix/network.h"

/* For the whole call. The core that ends each launch has more, so as to be worth zooming in on. */
enum { MAX_SPANS = 100000, MAX_CLOSE_SPANS = 8000 };
/* As many as the vendor's profiler keeps for a processor. */
enum { MAX_ZONES = 125 };

static void *keep(const Machine *machine, size_t count, size_t size) {
    Profile *profile = machine->call->profile;
    size_t bytes = (count * size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
    if (bytes > PROFILE_BYTES - profile->used_bytes)
        sim_fail(machine, "the profile would take more than %d MiB", PROFILE_BYTES >> 20);
    profile->used_bytes += bytes;
    return memset((uint8_t *)profile + profile->used_bytes - bytes, 0, bytes);
}

static const char *keep_text(const Machine *machine, const char *text) {
    return text ? memcpy(keep(machine, strlen(text) + 1, 1), text, strlen(text)) : NULL;
}

static int64_t time_after(const Timeline *line, size_t steps) {
    return steps > 0 ? line->steps.items[steps - 1].end : 0;
}

static int64_t duration(const Timeline *line, size_t step) {
    return time_after(line, step + 1) - time_after(line, step);
}

static int64_t end_of(const Thread *thread) {
    return time_after(&thread->timeline, thread->timeline.steps.count);
}

static const Thread *last_to_end(const Machine *machine) {
    const Thread *last = machine->threads;
    for (size_t i = 0; i < machine->thread_count; i++)
        if (end_of(&machine->threads[i]) > end_of(last)) last = &machine->threads[i];
    return last;
}

static void list_spots(Machine *machine, LaunchProfile *launch) {
    launch->cost_count = machine->trace->spot_count;
    launch->costs = keep(machine, launch->cost_count, sizeof *launch->costs);
    for (size_t i = 0; i < launch->cost_count; i++) {
        Spot spot = machine->trace->spots[i];
        const char *source = sim_source_line(machine, (Site){.file = spot.file, .line = spot.line});
        if (!source)
            source =
                sim_source_line(machine, (Site){.file = spot.kernel, .line = spot.kernel_line});
        spot.kernel = keep_text(machine, spot.kernel);
        spot.file = keep_text(machine, spot.file);
        spot.call = keep_text(machine, spot.call);
        spot.name = keep_text(machine, spot.name);
        launch->costs[i] = (SpotCost){.spot = spot, .source = keep_text(machine, source)};
    }
}

/* Walks back from the end, and at each stall on another thread goes over to that one. */
static void follow_critical_path(const Machine *machine, const Thread *last, SpotCost *costs) {
    const Timeline *line = &last->timeline;
    int64_t time = machine->trace->end;
    for (size_t steps = line->steps.count; steps > 0;) {
        const Step *step = &line->steps.items[steps - 1];
        bool goes_over = step->kind == STEP_WAIT && duration(line, steps - 1) > 0;
        int64_t earlier = goes_over ? step->end : time_after(line, steps - 1);
        costs[step->spot].critical += time - earlier;
        time = earlier;
        steps = goes_over ? step->after.steps : steps - 1;
        if (goes_over) line = &machine->threads[step->after.thread].timeline;
    }
}

/* Merges the steps from *next on that end within `grain` cycles, and at least one. The span stands
 * for the activity that takes most of them. */
static TimeSpan next_span(const Thread *thread, size_t *next, int64_t grain) {
    const Timeline *line = &thread->timeline;
    int64_t start = time_after(line, *next);
    int64_t longest = 0;
    int64_t busy = 0;
    int64_t totals[ACTIVITY_COUNT] = {0};
    TimeSpan span = {.end = start};
    for (; *next < line->steps.count; ++*next) {
        const Step *step = &line->steps.items[*next];
        int64_t cycles = duration(line, *next);
        if (cycles == 0) continue;
        bool differs = longest > 0 && step->spot != span.spot;
        if (differs && step->end - start > grain) break;
        span.merged |= differs;
        span.end = step->end;
        Activity activity = thread->machine->trace->spots[step->spot].activity;
        busy += is_stall(activity) ? 0 : cycles;
        totals[activity] += cycles;
        if (totals[activity] > longest) span.spot = step->spot;
        longest = later(longest, totals[activity]);
    }
    span.busy_percent = (uint8_t)(100 * busy / later(span.end - start, 1));
    return span;
}

static size_t cut_spans(const Thread *thread, int64_t grain, TimeSpan *spans) {
    size_t count = 0;
    for (size_t next = 0; time_after(&thread->timeline, next) < end_of(thread); count++) {
        TimeSpan span = next_span(thread, &next, grain);
        if (spans) spans[count] = span;
    }
    return count;
}

/* Two spans in a row are longer than the grain, which bounds their number. */
static void list_spans(const Thread *thread, size_t limit, ThreadProfile *profile) {
    int64_t grain =
        cut_spans(thread, 0, NULL) > limit ? 2 * end_of(thread) / later((int64_t)limit, 1) : 0;
    profile->span_count = cut_spans(thread, grain, NULL);
    profile->spans = keep(thread->machine, profile->span_count, sizeof *profile->spans);
    cut_spans(thread, grain, profile->spans);
}

static void list_zones(const Thread *thread, ThreadProfile *profile) {
    const Timeline *line = &thread->timeline;
    size_t limit = line->marks.count < MAX_ZONES ? line->marks.count : MAX_ZONES;
    Zone *zones = profile->zones = keep(thread->machine, limit, sizeof *zones);
    size_t open[MAX_ZONES];
    size_t depth = 0;
    size_t dropped_depth = 0;
    for (size_t i = 0; i < line->marks.count; i++) {
        const Mark *mark = &line->marks.items[i];
        int64_t time = time_after(line, mark->steps_before);
        if (!mark->ends && profile->zone_count < limit) {
            open[depth++] = profile->zone_count;
            zones[profile->zone_count++] =
                (Zone){keep_text(thread->machine, mark->name), time, time};
        } else if (!mark->ends) {
            dropped_depth++;
        } else if (dropped_depth > 0) {
            dropped_depth--;
        } else if (depth > 0) {
            zones[open[--depth]].end = time;
        }
    }
}

static void list_threads(Machine *machine, const Core *close, LaunchProfile *launch) {
    launch->threads = keep(machine, machine->thread_count, sizeof *launch->threads);
    size_t launches = machine->program->launch_count;
    for (size_t i = 0; i < machine->launch->cores.count * ROLES; i++) {
        const Thread *thread = machine->cores[i / ROLES].threads[i % ROLES];
        if (!thread) continue;
        ThreadProfile *profile = &launch->threads[launch->thread_count++];
        *profile =
            (ThreadProfile){.x = thread->core->at.x, .y = thread->core->at.y, .role = thread->role};
        const Timeline *line = &thread->timeline;
        for (size_t s = 0; s < line->steps.count; s++) {
            SpotCost *cost = &launch->costs[line->steps.items[s].spot];
            cost->cycles += duration(line, s);
            profile->cycles[cost->spot.activity] += duration(line, s);
        }
        size_t spans =
            MAX_SPANS / machine->thread_count + (thread->core == close ? MAX_CLOSE_SPANS : 0);
        list_spans(thread, spans / launches, profile);
        list_zones(thread, profile);
        if (thread->role == ROLE_MATH)
            launch->fidelity = (int)later(launch->fidelity, thread->kernel->config.fidelity);
    }
}

static void list_traffic(Machine *machine, LaunchProfile *launch) {
    const Program *program = machine->program;
    Traffic *all = sim_alloc(machine, 2 * program->value_count, sizeof *all);
    size_t used = 0;
    for (size_t i = 0; i < machine->thread_count; i++) {
        const Thread *thread = &machine->threads[i];
        for (size_t f = 0; f < thread->timeline.flights.count; f++) {
            const Flight *flight = &thread->timeline.flights.items[f];
            const Value *tensor = flight->far.tensor;
            if (!tensor) launch->core_to_core_bytes += flight->bytes;
            if (!tensor || tensor == program->checks.tensor) continue;
            bool writes = flight->barrier != TL_READS_LANDED;
            Traffic *traffic = &all[2 * (tensor - program->values) + writes];
            used += traffic->transfers++ == 0;
            traffic->tensor = tensor->name; /* the parent's too */
            traffic->writes = writes;
            traffic->size = tensor->pages * tensor->format->tile_bytes;
            traffic->bytes[thread->noc] += flight->bytes;
        }
    }
    launch->traffic = keep(machine, used, sizeof *all);
    for (size_t i = 0; i < 2 * program->value_count; i++)
        if (all[i].transfers > 0) launch->traffic[launch->traffic_count++] = all[i];
}

static LinkUse busiest_link(const Trace *trace, size_t noc) {
    static const char *const directions[NOCS][ROUTER_PORTS] = {
        {"right from", "down from", "into", "out of"}, {"left from", "up from", "into", "out of"}};
    LinkUse busiest = {.direction = directions[noc][0]};
    for (uint32_t y = 0; y < MAX_TORUS_SIDE; y++)
        for (uint32_t x = 0; x < MAX_TORUS_SIDE; x++)
            for (RouterPort port = 0; port < ROUTER_PORTS; port++)
                if (trace->links[noc][y][x][port].busy > busiest.busy)
                    busiest =
                        (LinkUse){x, y, directions[noc][port], trace->links[noc][y][x][port].busy};
    return busiest;
}

void sim_start_profile(Machine *machine) {
    const Chip *chip = machine->program->chip;
    Profile *profile = machine->call->profile;
    *profile = (Profile){.chip = chip->name,
                         .width = chip->grid.x,
                         .height = chip->grid.y,
                         .megahertz = chip->floorplan->megahertz,
                         .launch_cost = LAUNCH_CYCLES,
                         .skipped_arithmetic = machine->call->skips_arithmetic,
                         .used_bytes = sizeof *profile};
    profile->launches = keep(machine, machine->program->launch_count, sizeof *profile->launches);
}

void sim_profile_launch(Machine *machine) {
    const Trace *trace = machine->trace;
    Profile *profile = machine->call->profile;
    LaunchProfile *launch = &profile->launches[profile->launch_count++];
    *launch = (LaunchProfile){.name = machine->launch->name,
                              .location = machine->launch->location,
                              .cycles = LAUNCH_CYCLES + trace->end,
                              .cores = (int64_t)machine->launch->cores.count,
                              .l1_bytes = machine->launch->l1_bytes,
                              .busiest_links = {busiest_link(trace, 0), busiest_link(trace, 1)}};
    for (size_t i = 0; i < MAX_BANKS; i++) launch->mean_bank_busy += trace->banks[i].busy;
    launch->mean_bank_busy /= machine->program->chip->banks;
    if (machine->thread_count == 0) return;

    const Thread *last = last_to_end(machine);
    list_spots(machine, launch);
    list_threads(machine, last->core, launch);
    follow_critical_path(machine, last, launch->costs);
    list_traffic(machine, launch);
}
