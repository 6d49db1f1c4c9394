/* advice.c: names what takes most of a launch's critical path, and what its figures say to try. */
#include "compiler/driver/profile/figures.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    CAUSE_LAUNCH,
    CAUSE_MATRIX,
    CAUSE_VECTOR,
    CAUSE_UNPACK,
    CAUSE_PACK,
    CAUSE_SETUP,
    CAUSE_SCALAR,
    CAUSE_ISSUE,
    CAUSE_READS,
    CAUSE_WRITES,
    CAUSE_CORES,
} Cause;

static const char *const cause_names[SHARES] = {
    "launching",   "matrix unit",       "vector unit", "unpacker",    "packer",         "inits",
    "scalar code", "issuing transfers", "DRAM reads",  "DRAM writes", "transfers in L1"};

/* A resource sets the pace if it is busy for this much of the time that was spent waiting. */
enum { SATURATED_PERCENT = 70 };
enum { SMALLEST_TILE_BYTES = 576 };

typedef struct {
    Report *report;
    Arena *arena;
    const LaunchProfile *launch;
    int64_t cycles[SHARES];
    Cause cause;
    const SpotCost *worst; /* of that cause; null for the launch's own cost */
} Case;

static Cause cause_of(const Spot *spot) {
    switch (spot->activity) {
    case DOES_MATRIX: return CAUSE_MATRIX;
    case DOES_VECTOR: return CAUSE_VECTOR;
    case DOES_UNPACK: return CAUSE_UNPACK;
    case DOES_PACK: return CAUSE_PACK;
    case DOES_SETUP: return CAUSE_SETUP;
    case DOES_SCALAR: return CAUSE_SCALAR;
    case DOES_ISSUE: return CAUSE_ISSUE;
    case DOES_READS: return spot->name ? CAUSE_READS : CAUSE_CORES;
    case DOES_WRITES: return spot->name ? CAUSE_WRITES : CAUSE_CORES;
    default: return CAUSE_CORES; /* a flag that was still on its way at the end */
    }
}

static int64_t total_bytes(const Traffic *traffic) { return traffic->bytes[0] + traffic->bytes[1]; }

/* The reads or the writes of the worst spot's tensor, if it has one. */
static const Traffic *worst_traffic(const Case *c) {
    const Traffic *found = NULL;
    for (size_t i = 0; c->worst->spot.name && i < c->launch->traffic_count; i++) {
        const Traffic *traffic = &c->launch->traffic[i];
        if (strcmp(traffic->tensor, c->worst->spot.name) != 0) continue;
        if (!found || traffic->writes == (c->cause == CAUSE_WRITES)) found = traffic;
    }
    return found;
}

static const char *about_pieces(const Case *c, const Traffic *traffic) {
    int64_t piece = traffic ? total_bytes(traffic) / traffic->transfers : SMALLEST_TILE_BYTES;
    if (piece >= SMALLEST_TILE_BYTES) return NULL;
    return arena_format(c->arena,
                        "'%s' moves in pieces of %" PRId64 " bytes on average. Start its slices at "
                        "multiples of 32, without steps, so that whole tiles move.",
                        traffic->tensor, piece);
}

static const char *about_rereading(const Case *c) {
    const Traffic *most = NULL;
    for (size_t i = 0; i < c->launch->traffic_count; i++) {
        const Traffic *t = &c->launch->traffic[i];
        if (t->writes || total_bytes(t) < 2 * t->size) continue;
        if (!most || total_bytes(t) > total_bytes(most)) most = t;
    }
    if (!most || 4 * total_bytes(most) < dram_bytes(c->launch, false)) return NULL;
    return arena_format(c->arena,
                        "'%s' is read %.1f times over. Multicast it to the cores that share it, or "
                        "keep larger blocks: the buffers take %s of each core's L1.",
                        most->tensor, (double)total_bytes(most) / (double)most->size,
                        in_bytes(c->arena, c->launch->l1_bytes));
}

static const char *about_links(const Case *c, const Traffic *traffic, int noc) {
    const LinkUse *link = &c->launch->busiest_links[noc];
    const char *fact =
        arena_format(c->arena, "The link %s router (%u, %u) on NoC %d is busy for %s cycles",
                     link->direction, link->x, link->y, noc, with_commas(c->arena, link->busy));
    if (noc != traffic->writes)
        return arena_format(c->arena,
                            "%s. %s '%s' on NoC %d, whose routes do not crowd DRAM's two columns.",
                            fact, traffic->writes ? "Write" : "Read", traffic->tensor, !noc);
    return arena_format(c->arena,
                        "%s. Spread the cores that %s '%s' over more rows and columns, or store "
                        "it in a narrower type.",
                        fact, traffic->writes ? "write" : "read", traffic->tensor);
}

static const char *about_dram(const Case *c) {
    const LaunchProfile *launch = c->launch;
    const Traffic *traffic = worst_traffic(c);
    if (!traffic) return "Report fewer failed checks.";
    const LinkUse *links = launch->busiest_links;
    /* The poorer NoC is so much slower that a third of the bytes on it take the longest. */
    int poorer = !traffic->writes;
    int noc = 3 * traffic->bytes[poorer] >= total_bytes(traffic) ? poorer : !poorer;
    bool banks_full = percent(launch->mean_bank_busy, launch->cycles) >= SATURATED_PERCENT;
    bool link_full = percent(links[noc].busy, c->cycles[c->cause]) >= SATURATED_PERCENT;

    const char *advice = about_pieces(c, traffic);
    if (!advice && !traffic->writes && (banks_full || link_full)) advice = about_rereading(c);
    if (advice) return advice;
    if (banks_full)
        return "DRAM is near its limit, so move fewer bytes: use narrower types, or fuse this with "
               "the work before or after it.";
    if (link_full) return about_links(c, traffic, noc);
    return "Neither DRAM nor a link is full, so the time goes in latency. Move more pages for each "
           "barrier, and give the buffer room for a second block.";
}

static const char *about_matrix_unit(const Case *c) {
    const char *call = c->worst->spot.call;
    if (c->launch->fidelity > 1 && (strstr(call, "matmul") || strstr(call, "mul_")))
        return arena_format(c->arena,
                            "Each product takes %d passes. If fewer bits will do, lower the "
                            "fidelity: one pass is exact for bfp4, and two for bfp8.",
                            c->launch->fidelity);
    if (strstr(call, "reduce"))
        return "A reduction costs several times a sum of two tiles. Combine the tiles element by "
               "element, and reduce only the last.";
    return "The matrix unit is doing what was asked of it, so only less arithmetic will help.";
}

static const char *about_idle_cores(const Case *c) {
    const Profile *profile = c->report->profile;
    int64_t all = (int64_t)profile->width * profile->height;
    if (2 * c->launch->cores > all) return NULL;
    return arena_format(c->arena,
                        "The launch uses %" PRId64 " of %" PRId64 " cores. Cut the work into more "
                        "pieces, or give it a larger batch.",
                        c->launch->cores, all);
}

static const char *about_launching(const Case *c) {
    if (c->report->profile->launch_count == 1)
        return "The work is small beside the cost of any launch. Do more in one call.";
    return "The work is small beside the cost of any launch. Fuse it with a neighbour; --explain "
           "says what keeps launches apart.";
}

/* Unrolling spreads one function's cycles over several lines of C++. */
static int64_t critical_in_call(const Case *c, const char *call) {
    int64_t cycles = 0;
    for (size_t i = 0; i < c->launch->cost_count; i++) {
        const SpotCost *cost = &c->launch->costs[i];
        if (cause_of(&cost->spot) == c->cause && !strcmp(cost->spot.call, call))
            cycles += cost->critical;
    }
    return cycles;
}

static const char *about_vector_unit(const Case *c) {
    const char *call = c->worst->spot.call;
    return arena_format(c->arena,
                        "%s alone is %d%% of the launch. Apply it to fewer elements, or use a "
                        "cheaper function; the matrix unit adds and multiplies bf16 several times "
                        "as fast.",
                        call, percent(critical_in_call(c, call), c->launch->cycles));
}

static const char *suggest(const Case *c) {
    const char *idle = about_idle_cores(c);
    const char *pieces = c->cause == CAUSE_ISSUE ? about_pieces(c, worst_traffic(c)) : NULL;
    switch (c->cause) {
    case CAUSE_LAUNCH: return about_launching(c);
    case CAUSE_MATRIX: return idle ? idle : about_matrix_unit(c);
    case CAUSE_VECTOR: return idle ? idle : about_vector_unit(c);
    case CAUSE_UNPACK:
        return idle ? idle
                    : "Unpacking goes by the byte. Use narrower types, or do more with each tile "
                      "while it is in DST.";
    case CAUSE_PACK:
        return idle ? idle
                    : "Packing goes by the byte, and twice over to accumulate. Use narrower types, "
                      "or longer steps of a sum.";
    case CAUSE_SETUP: return "Use larger blocks, so that each init serves more tiles.";
    case CAUSE_SCALAR:
        return "A RISC-V processor does this a word at a time. Move whole tiles, and leave "
               "arithmetic and transposes to the compute thread.";
    case CAUSE_ISSUE:
        return pieces ? pieces
                      : "A mover cannot issue transfers any faster. Share them among more cores, "
                        "or between the reader and the writer.";
    case CAUSE_READS:
    case CAUSE_WRITES: return about_dram(c);
    case CAUSE_CORES: break;
    }
    return arena_format(c->arena,
                        "Transfers in L1 carry %s. Send larger blocks with fewer handshakes, from "
                        "more senders, and read the next block while one is on its way.",
                        in_bytes(c->arena, c->launch->core_to_core_bytes));
}

static void sort_shares(const Case *c, Share *shares) {
    for (size_t i = 0; i < SHARES; i++) {
        size_t at = i;
        for (; at > 0 && shares[at - 1].cycles < c->cycles[i]; at--) shares[at] = shares[at - 1];
        shares[at] = (Share){cause_names[i], c->cycles[i]};
    }
}

Verdict judge_launch(Report *report, const LaunchProfile *launch) {
    Case c = {.report = report, .arena = report->d->arena, .launch = launch};
    const SpotCost *end = launch->costs + launch->cost_count;
    c.cycles[CAUSE_LAUNCH] = report->profile->launch_cost;
    for (const SpotCost *cost = launch->costs; cost < end; cost++)
        c.cycles[cause_of(&cost->spot)] += cost->critical;
    for (Cause cause = 0; (int)cause < SHARES; cause++)
        if (c.cycles[cause] > c.cycles[c.cause]) c.cause = cause;
    for (const SpotCost *cost = launch->costs; cost < end; cost++)
        if (cause_of(&cost->spot) == c.cause && (!c.worst || cost->critical > c.worst->critical))
            c.worst = cost;

    Text found = {.arena = c.arena};
    text_format(&found, "%s, %d%% of the critical path", cause_names[c.cause],
                percent(c.cycles[c.cause], launch->cycles));
    if (c.worst)
        text_format(&found, ", above all in the %s thread at %s", role_name(c.worst->spot.role),
                    place_name(report, users_place(report, c.worst)));
    Verdict verdict = {.bottleneck = text_string(&found),
                       .suggestion = c.worst ? suggest(&c) : about_launching(&c)};
    sort_shares(&c, verdict.path);
    return verdict;
}
