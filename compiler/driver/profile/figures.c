#include "compiler/driver/profile/figures.h"

const char *role_name(Role role) {
    static const char *const names[] = {"reader", "unpack", "math", "pack", "writer"};
    return names[role];
}

const char *activity_name(Activity activity) {
#define AS_NAME(id, name) name,
    static const char *const names[] = {ACTIVITIES(AS_NAME)};
    return names[activity];
}

const char *spot_name(Arena *arena, const Spot *spot) {
    const char *name = activity_name(spot->activity);
    switch (spot->activity) {
    case DOES_FREE_PAGES:
    case DOES_FULL_PAGES: return arena_format(arena, "%s in '%s'", name, spot->name);
    case DOES_SEMAPHORE: return arena_format(arena, "%s '%s'", name, spot->name);
    case DOES_READS:
    case DOES_WRITES:
        return spot->name ? arena_format(arena, "%s of '%s'", name, spot->name)
                          : arena_format(arena, "%s in L1", name);
    default: return name;
    }
}

int percent(int64_t part, int64_t whole) { return whole ? (int)((200 * part / whole + 1) / 2) : 0; }

int64_t threads_with_role(const LaunchProfile *launch, Role role) {
    int64_t count = 0;
    for (size_t i = 0; i < launch->thread_count; i++) count += launch->threads[i].role == role;
    return count;
}

int64_t dram_bytes(const LaunchProfile *launch, bool writes) {
    int64_t bytes = 0;
    for (const Traffic *t = launch->traffic; t < launch->traffic + launch->traffic_count; t++)
        if (t->writes == writes) bytes += t->bytes[0] + t->bytes[1];
    return bytes;
}

static Use engine_use(Arena *arena, const LaunchProfile *launch, Activity engine) {
    int64_t sum = 0, most = 0;
    for (size_t i = 0; i < launch->thread_count; i++) {
        int64_t cycles = launch->threads[i].cycles[engine];
        sum += cycles;
        if (cycles > most) most = cycles;
    }
    int mean = percent(sum, launch->cycles * launch->cores), peak = percent(most, launch->cycles);
    return (Use){activity_name(engine), mean,
                 peak > mean ? arena_format(arena, "%d%% on the busiest core", peak) : ""};
}

static Use noc_use(Arena *arena, const LaunchProfile *launch, int noc) {
    const LinkUse *link = &launch->busiest_links[noc];
    return (Use){noc ? "NoC 1" : "NoC 0", percent(link->busy, launch->cycles),
                 link->busy ? arena_format(arena, "its busiest link, %s router (%u, %u)",
                                           link->direction, link->x, link->y)
                            : ""};
}

void list_uses(Arena *arena, const LaunchProfile *launch, Use uses[USES]) {
    static const Activity engines[] = {DOES_MATRIX, DOES_VECTOR, DOES_UNPACK, DOES_PACK};
    for (size_t i = 0; i < COUNT_OF(engines); i++) *uses++ = engine_use(arena, launch, engines[i]);
    *uses++ =
        (Use){"DRAM", percent(launch->mean_bank_busy, launch->cycles),
              arena_format(arena, "%s read, %s written", in_bytes(arena, dram_bytes(launch, false)),
                           in_bytes(arena, dram_bytes(launch, true)))};
    for (int noc = 0; noc < NOCS; noc++) *uses++ = noc_use(arena, launch, noc);
}
