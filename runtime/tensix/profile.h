/* profile.h: where a call's estimated cycles went. Times count from a launch's first instruction.
 */
#ifndef TL_TENSIX_PROFILE_H
#define TL_TENSIX_PROFILE_H

#include "tl_tensix.h"

#include <stddef.h>

/* A compute kernel runs three times over, and each call acts on the processors that it concerns. */
typedef enum { ROLE_READER, ROLE_UNPACK, ROLE_MATH, ROLE_PACK, ROLE_WRITER, ROLES } Role;

/* clang-format off */
#define ACTIVITIES(X) /* id, name; from FREE_PAGES on, the thread is stalled */ \
    X(SCALAR,       "scalar code")                                              \
    X(ISSUE,        "issuing transfers")                                        \
    X(SETUP,        "inits")                                                    \
    X(UNPACK,       "unpacker")                                                 \
    X(MATRIX,       "matrix unit")                                              \
    X(VECTOR,       "vector unit")                                              \
    X(PACK,         "packer")                                                   \
    X(FREE_PAGES,   "room")                                                     \
    X(FULL_PAGES,   "data")                                                     \
    X(SEMAPHORE,    "semaphore")                                                \
    X(FREE_DST,     "pack to release DST")                                      \
    X(FULL_DST,     "math to commit DST")                                       \
    X(FREE_SOURCES, "math to take operands")                                    \
    X(FULL_SOURCES, "operands from unpack")                                     \
    X(READS,        "reads")                                                    \
    X(WRITES,       "writes")
/* clang-format on */

#define AS_ACTIVITY(id, ...) DOES_##id,
typedef enum { ACTIVITIES(AS_ACTIVITY) ACTIVITY_COUNT } Activity;

static inline bool is_stall(Activity activity) { return activity >= DOES_FREE_PAGES; }

/* Something that a line of C++ does, however often. */
typedef struct {
    const char *file;
    int line;
    const char *kernel; /* its own file, where `file` may be a header, */
    int kernel_line;    /* and its latest call there */
    Role role;
    Activity activity;
    const char *call; /* null for scalar code */
    const char *name; /* of a buffer, a semaphore or a tensor; may be null */
} Spot;

typedef struct {
    Spot spot;
    const char *source; /* the FILE.tl:LINE that it cites, or null */
    int64_t cycles;     /* summed over the cores */
    /* Its part of the chain of steps, from thread to thread, that set the launch's length. */
    int64_t critical;
} SpotCost;

/* A stretch of a thread's time, from the end of the one before. Where steps are too many to list,
 * it stands for several, and names the longest. */
typedef struct {
    int64_t end;
    uint32_t spot;
    uint8_t busy_percent;
    bool merged;
} TimeSpan;

typedef struct {
    const char *name;
    int64_t start, end;
} Zone;

typedef struct {
    uint32_t x, y;
    Role role;
    int64_t cycles[ACTIVITY_COUNT];
    TimeSpan *spans;
    Zone *zones;
    size_t span_count, zone_count;
} ThreadProfile;

enum { NOCS = 2 };

/* A tensor's reads, or its writes. */
typedef struct {
    const char *tensor;
    bool writes;
    int64_t size, transfers;
    int64_t bytes[NOCS];
} Traffic;

typedef struct {
    uint32_t x, y; /* its router */
    const char *direction;
    int64_t busy;
} LinkUse;

typedef struct {
    const char *name, *location;
    int64_t cycles; /* the launch's own cost included */
    int64_t cores, l1_bytes;
    int fidelity;
    SpotCost *costs;
    ThreadProfile *threads;
    Traffic *traffic;
    size_t cost_count, thread_count, traffic_count;
    int64_t mean_bank_busy, core_to_core_bytes;
    LinkUse busiest_links[NOCS];
} LaunchProfile;

/* It lies at the start of memory that the simulation's process shares, and all that it points to
 * follows. */
typedef struct {
    const char *chip;
    uint32_t width, height, megahertz;
    int64_t launch_cost;
    bool skipped_arithmetic;
    LaunchProfile *launches;
    size_t launch_count;
    size_t used_bytes;
} Profile;

enum { PROFILE_BYTES = 1 << 29 };

/* As tl_tensix_run, but it gives no results, and skips the arithmetic unless a kernel reads some.
 */
int sim_profile(const tl_tensix_program *program, const tl_tensix_options *options,
                void *const *arguments, tl_tensix_stats *stats, Profile **profile);
void sim_free_profile(Profile *profile);

#endif
