/* machine.h: a chip and a release of Metalium, as data. */
#ifndef TLC_TENSIX_MACHINE_H
#define TLC_TENSIX_MACHINE_H

#include "backends/tensix/tensix.h"

enum { TILE_SIDE = 32, FACE_SIDE = 16 };
/* Compute holds an integer as an f32, which has this many bits for it. */
enum { EXACT_BITS = 24 };

/* Tiles in a section of the 32-bit DST. With half of it, math overlaps packing. */
enum { HALF_DST = 4, FULL_DST = 8 };

/* Out of line, about this many calls of a compute kernel fit a core, with either release. */
enum { MOST_CALLS = 1450 };

/* The value of a `fidelity` hint that loses nothing. */
enum { HIFI4 = 4 };

typedef enum { RELEASE_0_59 = 1, RELEASE_0_81 = 2 } ReleaseId;

typedef struct {
    const char *name;
    ReleaseId id;
    int buffer_indices, runtime_arguments;
    const char *mover_header, *compute_header, *print_header;
    bool prints_by_format;      /* else DPRINT is a stream */
    const char *compute_folder; /* of the headers that the table of calls names */
    const char *compute_opening, *compute_closing;
    bool has_accessors; /* else InterleavedAddrGenFast */
    const char *read_page, *write_page;
    /* A compute kernel's first call, by the unit that it needs. */
    const char *start_unary, *start_binary, *start_matmul;
    const char *start_headers[3]; /* in that order */
    const char *start_math;       /* follows it, if it is not enough */
    const char *direct_copy_init; /* for a buffer that unpacks straight to DST, if it differs */
} Release;

typedef struct {
    const char *name;
    int width, height;
    int buffer_indices;
    int64_t l1_bytes, dram_bytes;
    int tensors;         /* that a mover's stack has room for */
    bool caches_l1;      /* a mover may, so it must ask to see what another has written */
    int read_alignment;  /* modulo which the two addresses of a read from DRAM must agree */
    bool flags_overtake; /* the data before them, unless it has been flushed */
} Chip;

struct TensixMachine {
    const Chip *chip;
    const Release *release;
    int width, height;  /* of the cores in use */
    bool has_wide_sums; /* sums along tiles may take more steps, to keep all of an f32 */
};

/* The options that choose this machine. */
const char *machine_options(Context *cx, const TensixMachine *machine);

static inline int buffer_indices(const TensixMachine *machine) {
    int limit = machine->release->buffer_indices;
    return machine->chip->buffer_indices < limit ? machine->chip->buffer_indices : limit;
}

/* A tile holds bf16 and bool as Float16_b, and f32 and f16 as Float32. */
static inline bool is_held_in_16_bits(Element element) {
    return element == TYPE_BF16 || element == TYPE_BOOL;
}
/* As tlc-program(5) spells it. */
const char *format_name(Element element);
int64_t tile_bytes(Element element);
/* Whether InterleavedAddrGenFast knows the size of such a page. */
bool has_fast_pages(Element element);

#endif
