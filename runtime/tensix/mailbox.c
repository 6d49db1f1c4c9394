/* mailbox.c: how unpack tells math and pack of a word that it has read from a buffer. */
#include "runtime/tensix/machine.h"

static void post(Thread *thread, Role role, uint32_t word) {
    Mailbox *box = &thread->core->mailboxes[role - ROLE_MATH];
    sim_await(thread, (Wait){.kind = WAIT_FREE_SOURCES,
                             .counter = &box->taken,
                             .target = box->posted + 1 - MAILBOX_WORDS,
                             .correspondent = thread->core->threads[role]});
    size_t slot = (size_t)(box->posted++ % MAILBOX_WORDS);
    box->words[slot] = word;
    sim_leave_baton(thread, &box->batons[slot], RECORD(thread, EVENT_HAND_OVER));
}

static uint32_t collect(Thread *thread) {
    Mailbox *box = &thread->core->mailboxes[thread->role - ROLE_MATH];
    sim_await(thread, (Wait){.kind = WAIT_FULL_SOURCES,
                             .counter = &box->posted,
                             .target = box->taken + 1,
                             .correspondent = thread->core->threads[ROLE_UNPACK]});
    size_t slot = (size_t)(box->taken++ % MAILBOX_WORDS);
    sim_take_baton(thread, &box->batons[slot], WAIT_FULL_SOURCES, NULL);
    return box->words[slot];
}

uint32_t sim_read_word(Thread *thread, uint32_t buffer, uint32_t page, uint32_t index) {
    if (thread->prospects) return 0;
    const Queue *queue = sim_queue(thread, buffer);
    uint32_t word;
    if (index >= queue->page_bytes / sizeof word)
        sim_fault(thread, "%s reads word %u of a page of '%s', which has %zu", thread->site.call,
                  index, queue->buffer->name, queue->page_bytes / sizeof word);
    if (thread->role != ROLE_UNPACK) return collect(thread);
    memcpy(&word, sim_held_page(thread, queue, &queue->front, page) + index * sizeof word,
           sizeof word);
    if (!does_arithmetic(thread) && (uint8_t)word == TL_UNCOMPUTED_BYTE)
        sim_fault(thread, "the kernel reads results, so the arithmetic cannot be skipped");
    post(thread, ROLE_MATH, word);
    post(thread, ROLE_PACK, word);
    return word;
}
