/* program.h: a program.json after it has been read and checked. See tlc-program(5). */
#ifndef TL_TENSIX_PROGRAM_H
#define TL_TENSIX_PROGRAM_H

#include "runtime/tensix/include/tl/engine.h"
#include "runtime/tensix/json.h"
#include "tl_tensix.h"

enum { TILE_SIDE = 32, FACE_SIDE = 16, TILE_ELEMENTS = TILE_SIDE * TILE_SIDE };
enum { MAX_BUFFERS = 64, MAX_SEMAPHORES = 16, MAX_GRID_SIDE = 16 };
enum { MAX_CORES = MAX_GRID_SIDE * MAX_GRID_SIDE };

typedef struct {
    uint32_t x, y;
} Coordinate;

typedef struct Floorplan Floorplan;
extern const Floorplan sim_wormhole_floorplan, sim_blackhole_floorplan;

typedef struct {
    const char *name;
    const char *macro; /* which its kernels may test */
    Coordinate grid;
    uint32_t packet_bytes;
    uint32_t l1_bytes; /* what is left for circular buffers */
    uint32_t buffer_indices;
    uint32_t banks;
    int64_t bank_bytes;
    uint32_t dram_read_alignment;
    const Floorplan *floorplan;
    Coordinate (*virtual_coordinate)(Coordinate logical);
} Chip;

/* A release of Metalium. */
typedef struct {
    const char *name;
    int number;
    uint32_t buffer_indices;
    uint32_t runtime_args;
    bool has_accessors;
    bool starts_once;
    bool only_copies_to_dest; /* a transpose or a broadcast cannot read an unpack_to_dest buffer */
    bool swaps_row_sums;      /* the scaler goes to SrcA; else the sum passes through SrcB */
    bool unpacker_widens_dst; /* so math must hear from it before it uses 32 bits */
} Release;

typedef struct {
    const char *name;
    tl_tile_format code; /* what Metalium takes it for */
    enum { HOLDS_FLOATS, HOLDS_BLOCKS, HOLDS_INTEGERS, HOLDS_BITS } holds;
    uint32_t bits;
    uint32_t tile_bytes;
} Format;

enum { FORMATS = 11 };
extern const Format sim_formats[FORMATS];

/* A parameter or a scratch tensor. */
typedef struct {
    const char *name;
    int role; /* TL_REF for scratch */
    int rank; /* 0 for a scalar */
    int64_t shape[TL_MAX_RANK];
    const Format *format;
    int64_t pages;
    int64_t bank_bytes; /* what it takes of each bank */
    uint32_t address;
    const char *default_text; /* of a scalar, or null */
    bool as_one_word;         /* a kernel takes this scalar in 32 bits */
} Value;

typedef struct {
    const char *name; /* null for an index that the launch does not use */
    const Format *format;
    uint32_t pages;
    uint32_t offset; /* from the first buffer */
} Buffer;

typedef struct {
    Coordinate *cores;
    size_t count;
} CoreList;

typedef struct {
    uint32_t word;
    const uint32_t *per_core; /* or this, */
    const Value *scalar;      /* or this */
    bool high;                /* the scalar's upper half */
} Argument;

typedef struct {
    Argument *items;
    size_t count;
} Arguments;

typedef enum { KERNEL_READER, KERNEL_WRITER, KERNEL_COMPUTE, KERNEL_KINDS } KernelKind;

typedef struct {
    int fidelity; /* the passes of a multiplication, 1 to 4 */
    bool fp32_dest;
    bool full_sync;
    bool unpack_to_dest[MAX_BUFFERS];
} ComputeConfig;

typedef struct {
    KernelKind kind;
    const char *path;
    size_t number; /* among all of the program's kernels */
    CoreList cores;
    const char **defines; /* as the compiler's flags */
    size_t define_count;
    uint32_t *compile_args;
    size_t compile_arg_count;
    Arguments runtime_args, common_args;
    uint32_t noc;
    ComputeConfig config;
} Kernel;

typedef struct {
    const char *name;
    const char *location; /* may be null */
    CoreList cores;
    Buffer buffers[MAX_BUFFERS];
    uint32_t l1_bytes;
    struct {
        const char *name;
        uint32_t initial;
    } semaphores[MAX_SEMAPHORES];
    size_t semaphore_count;
    Kernel *kernels;
    size_t kernel_count;
} Launch;

typedef struct {
    const char *location, *text;
} CheckMessage;

enum { CHECK_RECORD_BYTES = 64, MAX_CHECK_VALUES = 7 };

typedef struct {
    const Value *tensor; /* null if there are none */
    CheckMessage *messages;
    size_t count;
} Checks;

struct tl_tensix_program {
    Pool pool;
    const char *path;
    tl_signature signature;
    const Chip *chip;
    const Release *release;
    Value *values; /* the parameters, then the scratch tensors */
    size_t value_count;
    Launch *launches;
    size_t launch_count;
    size_t kernel_count;
    Checks checks;
};
typedef struct tl_tensix_program Program;

static inline bool is_integer(tl_dtype dtype) {
    return dtype.code == TL_INT || dtype.code == TL_UINT || dtype.code == TL_BOOL;
}

static inline int64_t tiles_along(int64_t size) { return (size + TILE_SIDE - 1) / TILE_SIDE; }

/* The length of the {}, {u} or {f} that starts here in a check's text, or 0. */
size_t sim_check_field(const char *text);

/* The parts of the reader. */
const Format *sim_read_format(Json *json, const cJSON *owner);
const Value *sim_find_value(const Program *program, const char *name);
void sim_read_launch(Json *json, Program *program, const cJSON *item, Launch *launch);

#endif
