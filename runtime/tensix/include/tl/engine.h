/* engine.h: the calls through which a kernel reaches the simulator. It is read as C by the
 * simulator and as C++ by kernels, whose headers spell these calls as Metalium does. */
#ifndef TL_ENGINE_H
#define TL_ENGINE_H

#include <stdint.h>

#include "sfpu_ops.h"

/* One RISC-V processor of one core. */
typedef struct tl_thread tl_thread;

/* Where the firmware keeps a block of zeros in L1. */
enum { TL_ZEROS_BASE = 0x3000, TL_ZEROS_SIZE = 512 };

/* What the packer writes while arithmetic is skipped. */
enum { TL_UNCOMPUTED_BYTE = 0xFD };

/* The values are those of Metalium's DataFormat. */
typedef enum {
    TL_FORMAT_FLOAT32 = 0,
    TL_FORMAT_BF16 = 5,
    TL_FORMAT_BFP8 = 6,
    TL_FORMAT_BFP4 = 7,
    TL_FORMAT_INT32 = 8,
    TL_FORMAT_UINT16 = 9,
    TL_FORMAT_UINT32 = 24,
    TL_FORMAT_UINT8 = 30
} tl_tile_format;

typedef enum {
    TL_FPU_NONE,
    TL_FPU_COPY,
    TL_FPU_TRANSPOSE,
    TL_FPU_BROADCAST,
    TL_FPU_TILIZE,   /* a copy from 32 rows that are `columns` tiles wide */
    TL_FPU_UNTILIZE, /* a copy that the packer then writes to such rows */
    TL_FPU_ADD,
    TL_FPU_SUB,
    TL_FPU_MUL,
    TL_FPU_MATMUL,
    TL_FPU_SUM,
    TL_FPU_MAX
} tl_fpu_op;

/* What a broadcast reads of its tile, or a reduction writes: row 0, column 0 or one element. */
typedef enum { TL_PART_ALL, TL_PART_ROW, TL_PART_COLUMN, TL_PART_SCALAR } tl_part;

/* Which operand of an elementwise operation comes from DST. */
typedef enum { TL_REUSE_NONE, TL_REUSE_FIRST, TL_REUSE_SECOND } tl_reuse;

/* For a call that leaves `transpose` to its init. */
enum { TL_AS_INITIALISED = 2 };

/* An operation of the matrix unit, as both its init and its call describe it. */
typedef struct {
    tl_fpu_op op;
    uint32_t buffers[2]; /* the same one twice, if it reads only one */
    tl_part part;
    tl_reuse reuse;
    uint32_t accumulate;
    uint32_t transpose;
    uint32_t columns, rows, row_stride; /* a matmul's block */
} tl_fpu;

/* A variant is what an init and its call must agree on. A typecast's is its pair of formats. */
enum { TL_ACCURATE, TL_APPROXIMATE, TL_FIRST_TYPECAST };

typedef struct {
    tl_sfpu_op op;
    uint32_t variant;
    uint32_t output;
    uint32_t inputs[3];
    uint32_t scalars[3];  /* f32 bits */
    uint32_t sorts_slots; /* it takes the lower slot for its first operand */
} tl_sfpu;

typedef enum { TL_SRC_A, TL_SRC_B, TL_PACKER } tl_port;
typedef enum { TL_ACQUIRE, TL_COMMIT, TL_WAIT, TL_RELEASE } tl_dst_step;
typedef enum { TL_READS_LANDED, TL_WRITES_SENT, TL_WRITES_LANDED, TL_ATOMICS_LANDED } tl_barrier;
enum { TL_BARRIERS = TL_ATOMICS_LANDED + 1 };

typedef enum { TL_LOGICAL_X, TL_LOGICAL_Y, TL_VIRTUAL_X, TL_VIRTUAL_Y } tl_axis;

typedef struct {
    uint32_t destinations;
    uint8_t loopback, linked;
} tl_multicast;

/* Which processors print. */
typedef enum {
    TL_ON_ALL,
    TL_ON_UNPACK,
    TL_ON_MATH,
    TL_ON_PACK,
    TL_ON_NOC_0,
    TL_ON_NOC_1
} tl_printer;
typedef enum { TL_PRINT_SIGNED, TL_PRINT_UNSIGNED, TL_PRINT_FLOAT, TL_PRINT_TEXT } tl_printed_kind;

typedef struct {
    tl_printed_kind kind;
    int64_t integer;
    double real;
    const char *text;
} tl_printed;

/* What a reader or a writer has done since its last call. See effort.h. */
typedef struct {
    uint64_t blocks;
    uint64_t loads, stores; /* of words in L1 */
    uint32_t may_have_read_results;
} tl_effort;

typedef struct {
    /* Precedes each other call, to say where the kernel is and what it called. */
    void (*enter)(tl_thread *, const char *file, int line, const char *call);
    tl_effort *(*effort)(tl_thread *);
    uint32_t (*argument)(tl_thread *, int index, uint32_t common);
    uint32_t (*argument_address)(tl_thread *, int index, uint32_t common);
    void (*fail)(tl_thread *, const char *message);
    uint32_t (*coordinate)(tl_thread *, tl_axis axis);
    /* The format has fields such as {} and {:x}. */
    void (*print)(tl_thread *, tl_printer only, const char *format, const tl_printed *,
                  uint32_t count);
    void (*zone)(tl_thread *, const char *name, uint32_t ends);

    void (*reserve)(tl_thread *, uint32_t buffer, uint32_t pages);
    void (*push)(tl_thread *, uint32_t buffer, uint32_t pages);
    void (*wait)(tl_thread *, uint32_t buffer, uint32_t pages);
    void (*pop)(tl_thread *, uint32_t buffer, uint32_t pages);
    uint32_t (*write_address)(tl_thread *, uint32_t buffer);
    uint32_t (*read_address)(tl_thread *, uint32_t buffer);
    uint32_t (*read_word)(tl_thread *, uint32_t buffer, uint32_t page, uint32_t index);

    uint64_t (*page_address)(tl_thread *, uint32_t base, uint32_t page_bytes, uint32_t page);
    uint64_t (*local_address)(tl_thread *, uint32_t address);
    uint64_t (*core_address)(tl_thread *, uint32_t x, uint32_t y, uint32_t address);
    void (*read)(tl_thread *, uint64_t from, uint32_t to, uint32_t bytes, uint32_t noc);
    void (*write)(tl_thread *, uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc);
    uint64_t (*multicast_address)(tl_thread *, uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                  uint32_t address);
    void (*multicast)(tl_thread *, uint32_t from, uint64_t to, uint32_t bytes, tl_multicast how,
                      uint32_t noc);
    /* `how` is null for one core. */
    void (*increment)(tl_thread *, uint64_t to, uint32_t amount, const tl_multicast *how,
                      uint32_t noc);
    uint32_t (*semaphore_address)(tl_thread *, uint32_t id);
    void (*semaphore_set)(tl_thread *, uint64_t pointer, uint32_t value);
    void (*semaphore_wait)(tl_thread *, uint64_t pointer, uint32_t value, uint32_t exact);
    void (*poll)(tl_thread *);
    void (*barrier)(tl_thread *, tl_barrier barrier, uint32_t noc);

    void (*startup)(tl_thread *, uint32_t src_a, uint32_t src_b, uint32_t output);
    void (*configure)(tl_thread *, tl_port port, uint32_t buffer);
    void (*reconfigure)(tl_thread *, tl_port port, uint32_t old_buffer, uint32_t new_buffer);
    void (*fpu_init)(tl_thread *, const tl_fpu *);
    void (*fpu)(tl_thread *, const tl_fpu *, uint32_t first, uint32_t second, uint32_t slot);
    void (*fpu_uninit)(tl_thread *);
    void (*sfpu_init)(tl_thread *, uint32_t variant);
    void (*sfpu)(tl_thread *, const tl_sfpu *);
    void (*dst)(tl_thread *, tl_dst_step step);
    /* In order, it packs the next page, and `page` is what the kernel expects, or negative. */
    void (*pack)(tl_thread *, uint32_t slot, uint32_t buffer, int64_t page, uint32_t in_order);
    void (*widen_dst)(tl_thread *); /* for the vector unit, from the math thread */
    void (*pack_accumulate)(tl_thread *, uint32_t on);
} tl_engine;

#endif
