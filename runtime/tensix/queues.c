/* queues.c: circular buffers. Of a compute kernel's threads, unpack has the front and pack the
 * back. */
#include <inttypes.h>

#include "runtime/tensix/machine.h"

Queue *sim_queue(const Thread *thread, uint32_t index) {
    if (index >= MAX_BUFFERS || !thread->core->queues[index].buffer)
        sim_fault(thread, "%s uses buffer %u, which the launch does not have", thread->site.call,
                  index);
    return &thread->core->queues[index];
}

static uint32_t position(const Queue *queue, const QueueEnd *end) {
    return (uint32_t)(end->passed % queue->buffer->pages);
}

static uint32_t address_of(const Queue *queue, const QueueEnd *end) {
    return queue->address + position(queue, end) * queue->page_bytes;
}

static const char *held_as(const Queue *queue, const QueueEnd *end) {
    return end == &queue->back ? "reserved" : "awaited";
}

static uint32_t held_by(const Thread *thread, const QueueEnd *end) {
    return end->owner == thread ? end->held : 0;
}

static bool concerns(const Thread *thread, Role compute_role) {
    return thread->kernel->kind != KERNEL_COMPUTE || thread->role == compute_role;
}

/* Newly reserved pages start afresh: all earlier use must be over, and all later use must follow.
 */
static void claim(Thread *thread, const Queue *queue, uint32_t at, uint32_t bytes) {
    Accesses *log = &thread->core->accesses;
    for (const Access *early = log->items; early < log->items + log->count; early++) {
        if (!early->unreserved || early->mode != ACCESS_WRITE || early->at >= at + bytes ||
            at >= early->at + early->bytes)
            continue;
        const Thread *sender = early->done.thread;
        sim_fault(thread, "the %s at %s, in the %s of core (%u, %u), wrote to '%s' before this %s",
                  early->site.call, sim_place(thread->machine, early->site),
                  sim_role_name(sender->role), sender->core->at.x, sender->core->at.y,
                  queue->buffer->name, thread->site.call);
    }
    Access access = {.at = at, .bytes = bytes, .mode = ACCESS_WRITE, .site = thread->site};
    sim_check_l1(thread, thread->core, &access);
    sim_forget_accesses(log, at, bytes);
    if (thread->kernel->kind == KERNEL_COMPUTE) return;
    access.done = sim_stamp(thread, AT_ONCE);
    sim_log_access(thread, log, &access);
}

static void hold(Thread *thread, Queue *queue, QueueEnd *end, uint32_t pages) {
    const Buffer *buffer = queue->buffer;
    bool back = end == &queue->back;
    if (end->owner && end->owner != thread)
        sim_fault(thread, "'%s' can have one %s, and that is %s", buffer->name,
                  back ? "producer" : "consumer", sim_role_name(end->owner->role));
    end->owner = thread;
    if (pages > buffer->pages)
        sim_fault(thread, "%s would wait for ever for %u pages of '%s', which has %u",
                  thread->site.call, pages, buffer->name, buffer->pages);
    uint32_t first = position(queue, end);
    if (first + pages > buffer->pages)
        sim_fault(thread, "%u pages from page %u would straddle the end of '%s', which has %u",
                  pages, first, buffer->name, buffer->pages);

    WaitKind kind = back ? WAIT_FREE_PAGES : WAIT_FULL_PAGES;
    sim_await(thread, (Wait){.kind = kind,
                             .counter = back ? &queue->front.passed : &queue->back.passed,
                             .target = end->passed + pages - (back ? buffer->pages : 0),
                             .queue = queue,
                             .amount = pages});
    if (!back && pages > 0 && end->held >= pages) queue->repeated_wait = thread->site;
    if (end->held >= pages || thread->prospects) return;
    sim_take_baton(thread, &queue->batons[first + pages - 1], kind, buffer->name);
    if (back)
        claim(thread, queue, address_of(queue, end) + end->held * queue->page_bytes,
              (pages - end->held) * queue->page_bytes);
    end->held = pages;
}

static void hand_over(Thread *thread, Queue *queue, QueueEnd *end, uint32_t pages) {
    if (pages > held_by(thread, end))
        sim_fault(thread, "%s gives up %u page%s of '%s', where the kernel has %s %u",
                  thread->site.call, pages, plural(pages), queue->buffer->name, held_as(queue, end),
                  held_by(thread, end));
    if (pages == 0) return;
    Access access = {.at = address_of(queue, end), .bytes = pages * queue->page_bytes};
    sim_check_landed(thread, access.at, access.bytes);
    if (end == &queue->front) sim_check_sent(thread, access.at, access.bytes);
    sim_check_l1(thread, thread->core, &access);
    Moment now = RECORD(thread, EVENT_HAND_OVER, .name = queue->buffer->name);
    for (uint32_t i = 0; i < pages; i++)
        sim_leave_baton(thread, &queue->batons[position(queue, end) + i], now);
    if (end == &queue->front) queue->repeated_wait = (Site){0};
    end->passed += pages;
    end->held -= pages;
}

void sim_reserve(Thread *thread, uint32_t buffer, uint32_t pages) {
    Queue *queue = sim_queue(thread, buffer);
    if (concerns(thread, ROLE_PACK)) hold(thread, queue, &queue->back, pages);
}

void sim_push(Thread *thread, uint32_t buffer, uint32_t pages) {
    Queue *queue = sim_queue(thread, buffer);
    if (!concerns(thread, ROLE_PACK)) return;
    hand_over(thread, queue, &queue->back, pages);
    queue->next_packed = 0;
}

void sim_wait(Thread *thread, uint32_t buffer, uint32_t pages) {
    Queue *queue = sim_queue(thread, buffer);
    if (concerns(thread, ROLE_UNPACK)) hold(thread, queue, &queue->front, pages);
}

void sim_pop(Thread *thread, uint32_t buffer, uint32_t pages) {
    Queue *queue = sim_queue(thread, buffer);
    if (concerns(thread, ROLE_UNPACK)) hand_over(thread, queue, &queue->front, pages);
}

/* Each processor has its own pointers, so one that never moved an end still sees its start. */
static uint32_t pointer_to(const Thread *thread, const Queue *queue, const QueueEnd *end) {
    uint32_t address = end->owner == thread ? address_of(queue, end) : queue->address;
    return (uint32_t)(uintptr_t)(thread->core->l1 + address);
}

uint32_t sim_write_address(Thread *thread, uint32_t buffer) {
    const Queue *queue = sim_queue(thread, buffer);
    return pointer_to(thread, queue, &queue->back);
}

uint32_t sim_read_address(Thread *thread, uint32_t buffer) {
    const Queue *queue = sim_queue(thread, buffer);
    return pointer_to(thread, queue, &queue->front);
}

/* Partial sums go round their buffer unread, so a page that its consumer reads is a result. */
static void consume(const Queue *queue, uint32_t at, uint32_t bytes) {
    uint32_t start = at - queue->address;
    for (uint32_t page = start / queue->page_bytes; page * queue->page_bytes < start + bytes;
         page++)
        if (queue->states[page] == PAGE_PARTIAL) queue->states[page] = PAGE_CONSUMED;
}

uint8_t *sim_held_page(const Thread *thread, const Queue *queue, const QueueEnd *end,
                       int64_t page) {
    if (page >= held_by(thread, end))
        sim_fault(thread, "%s uses page %" PRId64 " of '%s', where the kernel has %s %u",
                  thread->site.call, page, queue->buffer->name, held_as(queue, end),
                  held_by(thread, end));
    uint32_t at = address_of(queue, end) + (uint32_t)page * queue->page_bytes;
    if (end == &queue->front) consume(queue, at, queue->page_bytes);
    return thread->core->l1 + at;
}

uint8_t *sim_held_row(const Thread *thread, const Queue *queue, const QueueEnd *end,
                      uint32_t columns, int64_t column, size_t row) {
    if (queue->buffer->format->holds == HOLDS_BLOCKS)
        sim_fault(thread, "%s needs plain rows, but '%s' holds %s", thread->site.call,
                  queue->buffer->name, queue->buffer->format->name);
    if (column >= columns)
        sim_fault(thread, "%s uses tile %" PRId64 " of rows that are %u wide", thread->site.call,
                  column, columns);
    sim_held_page(thread, queue, end, columns - 1);
    return sim_held_page(thread, queue, end, 0) +
           (row * columns + (size_t)column) * (queue->page_bytes / TILE_SIDE);
}

static bool lies_within(uint32_t at, uint32_t bytes, uint32_t start, uint32_t size) {
    return at >= start && (uint64_t)at + bytes <= (uint64_t)start + size;
}

const Queue *sim_queue_holding(const Thread *thread, const Core *core, uint32_t at,
                               uint32_t bytes) {
    for (const Queue *queue = core->queues; queue < core->queues + MAX_BUFFERS; queue++) {
        if (!queue->buffer) continue;
        uint32_t size = queue->buffer->pages * queue->page_bytes;
        if (!lies_within(at, 1, queue->address, size)) continue;
        if (lies_within(at, bytes, queue->address, size)) return queue;
        sim_fault(thread, "%s of %u bytes runs past the end of '%s'", thread->site.call, bytes,
                  queue->buffer->name);
    }
    sim_fault(thread, "%s uses L1 address 0x%x, which is in no buffer", thread->site.call, at);
}

static bool holds(const Thread *thread, const Queue *queue, const QueueEnd *end, uint32_t at,
                  uint32_t bytes) {
    return lies_within(at, bytes, address_of(queue, end), held_by(thread, end) * queue->page_bytes);
}

void sim_check_held(const Thread *thread, uint32_t at, uint32_t bytes) {
    const Queue *queue = sim_queue_holding(thread, thread->core, at, bytes);
    if (!queue->back.owner && !queue->front.owner) return; /* plain scratch memory */
    if (holds(thread, queue, &queue->front, at, bytes))
        consume(queue, at, bytes);
    else if (!holds(thread, queue, &queue->back, at, bytes))
        sim_fault(thread,
                  "%s touches pages of '%s' that the kernel has neither reserved nor awaited",
                  thread->site.call, queue->buffer->name);
}

static bool is_full(const Queue *queue, uint32_t at, uint32_t bytes) {
    uint32_t size = queue->buffer->pages * queue->page_bytes;
    uint32_t past_front = (at + size - address_of(queue, &queue->front)) % size;
    return past_front + bytes <= (queue->back.passed - queue->front.passed) * queue->page_bytes;
}

bool sim_check_visit(const Thread *thread, const Core *core, const Access *access) {
    const Queue *queue = sim_queue_holding(thread, core, access->at, access->bytes);
    const Thread *producer = queue->back.owner;
    if (!producer && !queue->front.owner) return false;
    if (!producer && access->mode == ACCESS_WRITE) return false;
    if (holds(producer, queue, &queue->back, access->at, access->bytes)) return true;
    if (access->mode == ACCESS_READ && is_full(queue, access->at, access->bytes)) return true;
    sim_fault(thread, "%s %s page %u of '%s' on core (%u, %u), which that core has not %s",
              thread->site.call, access->mode == ACCESS_READ ? "reads" : "writes to",
              (access->at - queue->address) / queue->page_bytes, queue->buffer->name, core->at.x,
              core->at.y, access->mode == ACCESS_READ ? "filled" : "reserved");
}

/* A consumer that waits again for the same pages while others lie behind them has missed a pop. */
void sim_finish_queues(const Core *core) {
    for (const Queue *queue = core->queues; queue < core->queues + MAX_BUFFERS; queue++) {
        int64_t unseen = queue->back.passed - queue->front.passed - queue->front.held;
        if (!queue->repeated_wait.call || unseen == 0) continue;
        Thread *consumer = core->threads[queue->front.owner->role];
        consumer->site = consumer->own_site = queue->repeated_wait;
        sim_fault(consumer,
                  "%s finds the same pages of '%s' again, and never sees the %" PRId64
                  " pushed after them: only cb_pop_front moves on",
                  consumer->site.call, queue->buffer->name, unseen);
    }
}
