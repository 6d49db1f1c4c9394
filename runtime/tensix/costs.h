/* costs.h: every constant of the cycle model, in cycles unless it says otherwise. Those marked
 * "fitted" come from `make calibration`, and the guesses are marked too. The rest are from the
 * vendor's documentation. tl/sfpu_ops.h has the vector functions, and network.c the chips. */
#ifndef TL_TENSIX_COSTS_H
#define TL_TENSIX_COSTS_H

/* From the end of one launch to the first instruction of the next, with the host ahead. Fitted. */
enum { LAUNCH_CYCLES = 7000 };

/* The RISC-V processors. All are guesses. */
enum {
    CALL_CYCLES = 2,
    BLOCK_CYCLES = 4, /* a basic block of a mover, apart from its use of L1 */
    L1_LOAD_CYCLES = 7,
    L1_STORE_CYCLES = 2,
    HAND_OVER_CYCLES = 6, /* a push, pop, commit or release */
    ISSUE_CYCLES = 28,    /* finding a packet's address, and giving it to the NoC */
    SETUP_CYCLES = 24,    /* an init or a change of format, on each thread that it concerns */
};

/* The engines, for each tile. */
enum {
    ENGINE_BYTES_PER_CYCLE = 64,
    MIN_MOVE_CYCLES = 16,  /* to unpack or pack a tile, however few its bytes; a guess */
    PACK_START_CYCLES = 8, /* a guess */
    MATMUL_PASS_CYCLES = 16,
    MATMUL_START_CYCLES = 6, /* fitted */
    ELEMENTWISE_PASS_CYCLES = 8,
    ELEMENTWISE_START_CYCLES = 8, /* a guess */
    REDUCE_CYCLES = 98,
    APPROXIMATE_PERCENT = 41, /* of an accurate vector function's cycles, as for exp */
};

/* The NoCs and DRAM. */
enum {
    HOP_CYCLES = 9,
    PORT_CYCLES = 5,
    BANK_LATENCY = 200, /* a guess */
    BANK_REQUEST_CYCLES = 16,
    PACKETS_IN_FLIGHT = 4, /* of the largest size, for each mover; a guess */
    /* How long a packet holds a link for which it had to queue behind another's. Fitted. */
    CROWDED_READ_PERCENT = 122,
    CROWDED_WRITE_PERCENT = 198,
};

#endif
