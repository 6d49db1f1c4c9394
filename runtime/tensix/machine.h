/* machine.h: the simulated chip during one launch. All of it lives in a child process, so a fault
 * just reports and exits. */
#ifndef TL_TENSIX_MACHINE_H
#define TL_TENSIX_MACHINE_H

#include <ucontext.h>

#include "runtime/tensix/host.h"
#include "runtime/tensix/matrix.h"
#include "runtime/tensix/order.h"

/* Each core's L1 is a window of host addresses below 2 GiB, so that a kernel can cast a 32-bit
 * address to a pointer. Modulo the window's size, an address means the same on every core. */
enum { L1_WINDOW = 2 << 20, FIRST_BUFFER_ADDRESS = 0x20000 };
enum { FIRST_ARGUMENT_ADDRESS = 0x11000, ARGUMENT_BYTES = 0x800 };
enum { FIRST_SEMAPHORE_ADDRESS = 0x10000, SEMAPHORE_BYTES = 16 };

enum { DST_TILES = 16, SOURCE_BANKS = 2, MAILBOX_WORDS = 4, PORTS = TL_PACKER + 1 };

typedef struct Core Core;

/* The back of a circular buffer, or its front. */
typedef struct {
    const Thread *owner;
    int64_t passed; /* pages pushed, or popped */
    uint32_t held;  /* pages reserved, or awaited */
} QueueEnd;

/* As the packer's accumulation sees a page. */
typedef enum { PAGE_NEVER_PACKED, PAGE_PARTIAL, PAGE_CONSUMED } PageState;

typedef struct {
    const Buffer *buffer;
    uint32_t address; /* within the window */
    uint32_t page_bytes;
    QueueEnd back, front;
    uint32_t next_packed;
    PageState *states;
    Site repeated_wait; /* the last, for pages that were held already, since a pop */
    Baton *batons;      /* from each page's last push or pop */
} Queue;

typedef struct Change Change;

typedef struct {
    const char *name;
    uint32_t *word;
    uint32_t settled; /* its value before the changes */
    Clock settled_clock;
    Change *changes; /* those that no wait has needed yet */
    size_t count, capacity;
} Semaphore;

/* What the unpacker hands to math for one call. A matmul has a block's rows, then its columns. */
typedef struct {
    Tile tiles[DST_TILES + 1];
    Baton baton;
} Operands;

typedef struct {
    uint32_t words[MAILBOX_WORDS];
    Baton batons[MAILBOX_WORDS];
    int64_t posted, taken;
} Mailbox;

struct Core {
    Coordinate at;
    uint8_t *l1;
    Queue queues[MAX_BUFFERS];
    Semaphore semaphores[MAX_SEMAPHORES];
    int64_t semaphore_changes;
    Accesses accesses;
    Thread *threads[ROLES]; /* null where there is no kernel */

    Operands sources[SOURCE_BANKS];
    int64_t unpacked, consumed;
    Mailbox mailboxes[2]; /* from unpack to math, and to pack */

    Tile dst[DST_TILES];
    int64_t committed, released; /* sections of DST */
    Baton dst_batons[2];
};

/* How the unpacker or the packer takes a buffer's bytes. */
typedef struct {
    const Format *format;
    bool to_dest; /* past the source registers */
} Route;

static inline bool same_route(Route a, Route b) {
    return a.format == b.format && a.to_dest == b.to_dest;
}

/* What a compute kernel's calls have set up so far. Each of its three threads keeps track. */
typedef struct {
    bool started;
    Route routes[PORTS];
    tl_fpu fpu;
    Site fpu_init;
    Site long_function; /* the latest since then that may have filled the replay buffer */
    Site sfpu_init;
    uint32_t sfpu_variant;
    tl_dst_step next_step;
    int64_t sections; /* those that have ended */
    uint32_t written; /* a bit for each slot of this section */
    bool pack_accumulates;
    bool dst_is_set; /* math is sure to find it at its width */
} Engines;

typedef struct Transfer Transfer;

/* Those that have not landed, in order. The first `sent` writes no longer need their sources. */
typedef struct {
    Transfer *items;
    size_t sent, count, capacity;
    size_t payload_bytes;
} Transfers;

/* A blocked thread resumes when the counter reaches the target. */
typedef struct {
    const int64_t *counter;
    int64_t target;
    WaitKind kind;
    const Queue *queue;
    const Semaphore *semaphore; /* null for a poll, which may be of any */
    uint32_t amount;            /* of pages, or the semaphore's value */
    bool exact;
    const Thread *correspondent; /* at the other end of a mailbox */
} Wait;

typedef struct {
    char *text;
    size_t length, capacity;
} Line;

/* What a deadlocked thread would have gone on to do, a bit for each buffer or semaphore. */
typedef struct {
    uint64_t pushes, pops;
    uint16_t semaphores[MAX_CORES];
    int64_t calls_left;
} Prospects;

/* A run of polls from one place, with no other call and no change of a semaphore between. */
typedef struct {
    Site site;
    int64_t last_call;
    int64_t changes;
    int64_t repeats;
    bool spins; /* nothing else can move, so the loop gets its chance to end by itself */
} Polling;

typedef struct LastWrite LastWrite;
typedef struct Citations Citations;
typedef struct Image Image;

struct tl_thread {
    Machine *machine;
    Core *core;
    Role role;
    const Kernel *kernel;
    size_t place; /* of its core, among the kernel's */
    Image *image;
    uint8_t *variables;

    ucontext_t context;
    uint8_t *stack;
    Site site;     /* its latest call, */
    Site own_site; /* and the latest in the kernel's own file */
    Wait wait;
    bool yielded;
    bool finished;
    int64_t calls;
    Prospects *prospects; /* only after a deadlock */
    Timeline timeline;
    Clock clock;
    int32_t stamps;

    uint32_t noc;
    Transfers reads, writes; /* flags are among the writes */
    size_t flags_in_flight;
    Site unfinished_atomic;
    Site linked; /* the last transfer, if it was linked */
    uint64_t linked_route;
    Polling polling;
    bool has_arguments_in_l1;
    Line line;
    Engines engines;
};

/* What the child leaves for its parent. */
typedef struct {
    bool done;
    int status;
    tl_tensix_stats stats;
    size_t length;
    char message[1 << 15];
} Report;

struct Machine {
    const Call *call;
    const Program *program;
    Report *report;
    uint8_t *windows;
    const Launch *launch;
    Core *cores;                              /* in the launch's order */
    Core *grid[MAX_GRID_SIDE][MAX_GRID_SIDE]; /* by y and x */
    Thread *threads;
    size_t thread_count;
    Accesses **dram_accesses; /* for each tensor and page */
    Citations *citations;
    LastWrite **last_writes; /* for each page of a result or a ref */
    Pool lasting;
    Trace *trace; /* null unless the call is timed */
    uint64_t random;
    tl_engine engine;
    Pool pool; /* lasts for the launch */
    ucontext_t scheduler;
    Thread *volatile running;
    const Kernel *volatile loading; /* its constructors are running */
    int64_t calls;                  /* by all of the launch's threads */
    volatile bool progressed;       /* since the watchdog last looked */
};

static inline bool does_arithmetic(const Thread *thread) {
    return !thread->machine->call->skips_arithmetic;
}

/* report.c. A fault is the kernel's mistake, and is placed at its latest call. */
const char *sim_role_name(Role role);
static inline const char *plural(size_t count) { return count == 1 ? "" : "s"; }
#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))
_Noreturn void sim_fault(const Thread *thread, const char *format, ...) PRINTF_LIKE;
_Noreturn void sim_fail(const Machine *machine, const char *format, ...) PRINTF_LIKE;
_Noreturn void sim_run_out_of_memory(const Machine *machine);
_Noreturn void sim_fail_check(const Thread *thread, const char *location, const char *text);
void sim_say(const Machine *machine, const char *format, ...) PRINTF_LIKE;
_Noreturn void sim_end(const Machine *machine, int status);
const char *sim_launch_name(Machine *machine);
const char *sim_thread_place(const Thread *thread);
/* "line N", or "FILE:N" if the thread's latest call is in another file. */
const char *sim_earlier_line(const Thread *thread, Site site);

/* deadlock.c and probe.c */
_Noreturn void sim_deadlock(Machine *machine);
void sim_probe(Thread *thread, int64_t calls);

/* source_lines.c. The FILE.tl:LINE that a site cites, or null; and both places as one text. */
const char *sim_source_line(Machine *machine, Site site);
const char *sim_place(Machine *machine, Site site);

/* launch.c. What these give lasts for the launch, */
void sim_run_launches(Machine *machine);
void *sim_alloc(Machine *machine, size_t count, size_t size);
const char *sim_text(Machine *machine, const char *format, ...) PRINTF_LIKE;
/* and what these give, until it is freed. */
void *sim_grow(const Machine *machine, void *items, size_t *capacity, size_t size);
void *sim_copy(const Machine *machine, const void *data, size_t bytes);

/* schedule.c */
void sim_run_threads(Machine *machine);
void sim_maybe_yield(Thread *thread);

/* thread.c */
Image *sim_load(Machine *machine, const Kernel *kernel);
void sim_start(Thread *thread);
/* Runs a thread until it blocks or ends; false if it could not move at all. */
bool sim_resume(Thread *thread);
void sim_await(Thread *thread, Wait wait);
/* Lets the other threads have a turn. */
void sim_yield(Thread *thread);
/* Runs a blocked thread on from the end of its call, until it returns or is abandoned. */
void sim_force(Thread *thread);
_Noreturn void sim_abandon(Thread *thread);
void sim_dispose(Thread *thread);

/* queues.c */
Queue *sim_queue(const Thread *thread, uint32_t index);
/* Row `row` of the tile in `column`, where the held pages are 32 rows that are `columns` tiles
 * wide. */
uint8_t *sim_held_row(const Thread *thread, const Queue *queue, const QueueEnd *end,
                      uint32_t columns, int64_t column, size_t row);
/* A page that the thread has reserved or awaited, counted from that end. */
uint8_t *sim_held_page(const Thread *thread, const Queue *queue, const QueueEnd *end, int64_t page);
/* The buffer that holds all of these bytes of a window. */
const Queue *sim_queue_holding(const Thread *thread, const Core *core, uint32_t at, uint32_t bytes);
void sim_check_held(const Thread *thread, uint32_t at, uint32_t bytes);
/* When all threads have returned. */
void sim_finish_queues(const Core *core);
/* Checks that another core holds the pages of an access; false if their buffer is not in use. */
bool sim_check_visit(const Thread *thread, const Core *core, const Access *access);

/* noc.c, landing.c and races.c */
void sim_check_noc(const Thread *thread, uint32_t noc);
/* That none of the thread's reads, or none of its writes, is busy with these bytes. */
void sim_check_landed(const Thread *thread, uint32_t at, uint32_t bytes);
void sim_check_sent(const Thread *thread, uint32_t at, uint32_t bytes);
void sim_land_flag(Thread *thread, size_t which);
void sim_finish_transfers(Thread *thread);
void sim_check_l1(const Thread *thread, Core *core, const Access *access);
/* The same check, after which the access is logged. */
void sim_access_l1(const Thread *thread, Core *core, const Access *access);

/* semaphores.c */
void sim_release_semaphore(const Machine *machine, Semaphore *semaphore);

/* results.c */
void sim_watch_results(Machine *machine);
void sim_note_write(const Thread *thread, const Value *tensor, size_t page, const char *source);
void sim_check_results(Machine *machine);

/* print.c */
void sim_finish_printing(Thread *thread);
/* Looks for a failure among the records that a thread writes to the checks' tensor. */
void sim_check_status(const Thread *thread, uint32_t at, const uint8_t *records, uint32_t bytes);

/* engines.c */
Route sim_route(const Thread *thread, uint32_t buffer);
void sim_check_started(const Thread *thread);
void sim_check_route(const Thread *thread, tl_port port, uint32_t buffer);
/* Checks that math may use this slot now, and marks it. Returns whether it held a value. */
bool sim_claim_slot(Thread *thread, int64_t slot);
void sim_check_written(const Thread *thread, uint32_t slot);
Tile *sim_slot(const Thread *thread, uint32_t slot);
void sim_finish_sections(const Thread *thread);

/* The entries of tl_engine. */
void sim_reserve(Thread *thread, uint32_t buffer, uint32_t pages);
void sim_push(Thread *thread, uint32_t buffer, uint32_t pages);
void sim_wait(Thread *thread, uint32_t buffer, uint32_t pages);
void sim_pop(Thread *thread, uint32_t buffer, uint32_t pages);
uint32_t sim_write_address(Thread *thread, uint32_t buffer);
uint32_t sim_read_address(Thread *thread, uint32_t buffer);
uint32_t sim_read_word(Thread *thread, uint32_t buffer, uint32_t page, uint32_t index);
uint64_t sim_page_address(Thread *thread, uint32_t base, uint32_t page_bytes, uint32_t page);
uint64_t sim_local_address(Thread *thread, uint32_t address);
uint64_t sim_core_address(Thread *thread, uint32_t x, uint32_t y, uint32_t address);
void sim_read(Thread *thread, uint64_t from, uint32_t to, uint32_t bytes, uint32_t noc);
void sim_write(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc);
uint64_t sim_multicast_address(Thread *thread, uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                               uint32_t address);
void sim_multicast(Thread *thread, uint32_t from, uint64_t to, uint32_t bytes, tl_multicast how,
                   uint32_t noc);
void sim_increment(Thread *thread, uint64_t to, uint32_t amount, const tl_multicast *how,
                   uint32_t noc);
uint32_t sim_semaphore_address(Thread *thread, uint32_t id);
void sim_semaphore_set(Thread *thread, uint64_t pointer, uint32_t value);
void sim_semaphore_wait(Thread *thread, uint64_t pointer, uint32_t wanted, uint32_t exact);
void sim_poll(Thread *thread);
void sim_print(Thread *thread, tl_printer only, const char *format, const tl_printed *values,
               uint32_t count);
void sim_barrier(Thread *thread, tl_barrier barrier, uint32_t noc);
void sim_startup(Thread *thread, uint32_t src_a, uint32_t src_b, uint32_t output);
void sim_configure(Thread *thread, tl_port port, uint32_t buffer);
void sim_reconfigure(Thread *thread, tl_port port, uint32_t old_buffer, uint32_t new_buffer);
void sim_dst(Thread *thread, tl_dst_step step);
void sim_pack(Thread *thread, uint32_t slot, uint32_t buffer, int64_t page, uint32_t in_order);
void sim_widen_dst(Thread *thread);
void sim_pack_accumulate(Thread *thread, uint32_t on);
void sim_fpu_init(Thread *thread, const tl_fpu *operation);
void sim_fpu(Thread *thread, const tl_fpu *call, uint32_t first, uint32_t second, uint32_t slot);
void sim_fpu_uninit(Thread *thread);
void sim_sfpu_init(Thread *thread, uint32_t variant);
void sim_sfpu(Thread *thread, const tl_sfpu *call);

#endif
