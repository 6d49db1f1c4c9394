/* grid_report.c: a kernel that cannot end, or ends with blocks that nobody took. */
#include "compiler/ir/grid.h"

#include <inttypes.h>

#define FORMAT(grid, ...) arena_format(&(grid)->m->cx->arena, __VA_ARGS__)

enum { MOST_NAMED = 4, MOST_LINKS = 8 };

static const char *core_name(const Grid *grid, int64_t core) {
    return FORMAT(grid, "[%" PRId64 ", %" PRId64 "]", core % grid->width, core / grid->width);
}

static const char *kind_name(ThreadKind kind) {
    static const char *const names[] = {"the reader", "compute", "the writer"};
    return names[kind];
}

const char *strand_name(const Strand *s) {
    return FORMAT(s->grid, "%s on core %s", kind_name(strand_kind(s)), core_name(s->grid, s->core));
}

static bool is_reserving(const Strand *s) {
    return s->waiting->op == OP_LET && s->waiting->args[1]->op == OP_RESERVE_BLOCK;
}

/* The core that a send or a receive is waiting for. */
static int64_t missing_core(const Strand *s) {
    int64_t which = 0;
    while (s->waiting->op == OP_SEND && !lacks_receiver(s, named_core(s, which))) which++;
    return named_core(s, which);
}

/* The mover on that core that has such a statement, and for choice is stuck; null if none has. */
static const Strand *mover_with(const Strand *s, int64_t core, Op op) {
    const Strand *found = NULL;
    const Node *only = op == OP_RECEIVE ? s->declared->receiver : NULL;
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++) {
        const Strand *other = strand_at(s->grid, core, kind);
        if (!other->thread || (only && only != other->thread) ||
            !ir_contains(s->m->cx, other->thread, op))
            continue;
        if (!found || !found->waiting || found == s) found = other;
    }
    return found;
}

/* The strand that could end this one's wait; null if there is none, or for a semaphore. */
static const Strand *awaited_strand(const Strand *s) {
    Op op = s->waiting->op;
    if (op == OP_TAKE) return NULL;
    if (op != OP_LET) return mover_with(s, missing_core(s), op == OP_SEND ? OP_RECEIVE : OP_SEND);
    ThreadKind kind = s->declared->ends[!is_reserving(s)];
    return kind == THREAD_KINDS ? NULL : strand_at(s->grid, s->core, kind);
}

static const char *describe_wait(const Strand *s) {
    const Grid *grid = s->grid;
    const char *name = s->declared->variable->text;
    const Channel *channel = &s->declared->on_core[s->core];
    switch (s->waiting->op) {
    case OP_TAKE:
        return FORMAT(grid, "for the semaphore '%s' to reach %" PRId64 " from %" PRId64, name,
                      s->operands[0], channel->count);
    case OP_SEND:
        return FORMAT(grid, "for core %s to receive a block of '%s'",
                      core_name(grid, missing_core(s)), name);
    case OP_RECEIVE:
        return FORMAT(grid, "for core %s to send a block for '%s'",
                      core_name(grid, missing_core(s)), name);
    default:
        if (!is_reserving(s)) return FORMAT(grid, "for a block of '%s', which is empty", name);
        return FORMAT(grid, "for room in '%s', which is full at depth=%" PRId64, name,
                      channel->depth);
    }
}

/* Follows the waits to a cycle or to their end. A full buffer is the likeliest cause in a cycle. */
static const Strand *find_culprit(const Grid *grid, bool *is_cycle) {
    const Strand *s = grid->strands;
    while (!s->waiting) s++;
    for (size_t step = 0; step < grid->strand_count; step++) {
        const Strand *next = awaited_strand(s);
        *is_cycle = next && next->waiting;
        if (!*is_cycle) return s;
        s = next;
    }
    const Strand *best = s;
    for (const Strand *other = awaited_strand(s); other != s; other = awaited_strand(other))
        if (is_reserving(other) != is_reserving(best) ? is_reserving(other) : other < best)
            best = other;
    return best;
}

static const char *describe_cause(const Strand *s, bool is_cycle) {
    const Grid *grid = s->grid;
    const Strand *other = awaited_strand(s);
    if (other == s && is_reserving(s))
        return FORMAT(grid, "only this thread can pop it, so it needs depth=%" PRId64 " or more",
                      s->declared->on_core[s->core].depth + 1);
    if (other == s) return "only this thread could end that wait";
    if (is_cycle) return "the threads wait for one another";
    if (other) return FORMAT(grid, "%s has ended", strand_name(other));
    switch (s->waiting->op) {
    case OP_TAKE: return "no thread is left that can signal it";
    case OP_SEND: return "no thread has a 'receive'";
    case OP_RECEIVE: return "no thread has a 'send'";
    default: return is_reserving(s) ? "no thread waits for its blocks" : "no thread reserves one";
    }
}

static void note_cycle(const Strand *first) {
    Context *cx = first->m->cx;
    Text text = {.arena = &cx->arena};
    size_t links = 0;
    for (const Strand *s = awaited_strand(first); s != first; s = awaited_strand(s))
        if (++links <= MOST_LINKS) text_format(&text, " -> %s", strand_name(s));
    if (links > MOST_LINKS) text_format(&text, " -> %zu more", links - MOST_LINKS);
    if (links)
        diag_note(&cx->diagnostics, (Loc){.source = first->waiting->loc.source},
                  "the cycle of waits: %s%s -> %s", strand_name(first), text_string(&text),
                  strand_name(first));
}

/* One note serves all the cores that are stuck at one statement. */
static void note_stuck(Grid *grid, size_t first, const Strand *culprit) {
    Context *cx = grid->m->cx;
    const Strand *s = &grid->strands[first];
    Text others = {.arena = &cx->arena};
    size_t count = 0;
    for (size_t i = first % THREAD_KINDS; i < grid->strand_count; i += THREAD_KINDS) {
        if (i == first || grid->strands[i].waiting != s->waiting) continue;
        if (i < first) return;
        if (++count <= MOST_NAMED)
            text_format(&others, "%s%s", count > 1 ? ", " : "",
                        core_name(grid, grid->strands[i].core));
    }
    if (count > MOST_NAMED) text_format(&others, " and %zu more", count - MOST_NAMED);
    if (s == culprit && !count) return;
    diag_note(&cx->diagnostics, s->waiting->loc, "%s waits %s%s%s", strand_name(s),
              describe_wait(s),
              count > 1 ? "; it also waits here on cores "
              : count   ? "; it also waits here on core "
                        : "",
              text_string(&others));
}

void report_deadlock(Grid *grid) {
    bool is_cycle = false;
    const Strand *culprit = find_culprit(grid, &is_cycle);
    grid->m->statement = culprit->waiting;
    machine_fail(grid->m, "deadlock in '%s': %s waits %s; %s", grid->kernel->text,
                 strand_name(culprit), describe_wait(culprit), describe_cause(culprit, is_cycle));
    if (is_cycle) note_cycle(culprit);
    for (size_t i = 0; i < grid->strand_count; i++)
        if (grid->strands[i].waiting) note_stuck(grid, i, culprit);
}

static bool has_warned(const Diagnostics *diagnostics, Loc loc) {
    for (size_t i = 0; i < diagnostics->list.count; i++)
        if (loc_equal(diagnostics->list.items[i].loc, loc)) return true;
    return false;
}

void report_leftovers(Grid *grid) {
    Diagnostics *diagnostics = &grid->m->cx->diagnostics;
    for (size_t i = 0; i < grid->declarations.count; i++) {
        const Declared *declared = grid->declarations.items[i];
        for (int64_t core = 0; core < grid->width * grid->height; core++) {
            const Parcels *full = &declared->on_core[core].full;
            if (!full->count) continue;
            if (!has_warned(diagnostics, full->first->push->loc))
                diag_warning(diagnostics, full->first->push->loc,
                             "'%s' ends with %" PRId64 " block%s left in '%s' on core %s; nothing "
                             "waits for what is pushed here",
                             grid->kernel->text, full->count, full->count == 1 ? "" : "s",
                             declared->variable->text, core_name(grid, core));
            break;
        }
    }
}
