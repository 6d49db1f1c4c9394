/* What would hang or corrupt on the chip: the rules of tlc-sim(7) for one core, each broken once.
 */
#include "test/unit/tensix/rig.h"

typedef struct {
    const char *code;
    const char *error;
} Breach;

#define READ_A "noc_async_read_tile(0, a, get_write_ptr(a_in));"
#define WRITE_Y "noc_async_write_tile(0, y, get_read_ptr(a_in));"

static void check_readers(void **state, const Breach *breaches, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_rig_fails(state, &(Rig){.outputs = 1, .reader = breaches[i].code, .writer = ""},
                         breaches[i].error);
}

static void check_computes(void **state, const Rig *base, const Breach *breaches, size_t count) {
    Rig rig = *base;
    rig.outputs = 1;
    rig.reader = either(rig.reader, "");
    rig.writer = "";
    for (size_t i = 0; i < count; i++) {
        rig.compute = breaches[i].code;
        assert_rig_fails(state, &rig, breaches[i].error);
    }
}

static void circular_buffers(void **state) {
    static const Breach breaches[] = {
        /* Rule 5 */
        {"\ncb_reserve_back(7, 1);",
         "reader.cpp:2: error: cb_reserve_back uses buffer 7, which the launch does not have\n"
         "  in the reader of core (0, 0), launch 'rig' (rig.tl:3:1)"},
        /* Rule 2 */
        {"cb_reserve_back(a_in, 5);", "reader.cpp:1: error: cb_reserve_back would wait for ever "
                                      "for 5 pages of 'a_in', which has 4"},
        /* Rule 1 */
        {"cb_reserve_back(a_in, 3); cb_push_back(a_in, 3);\ncb_reserve_back(a_in, 3);",
         "reader.cpp:2: error: 3 pages from page 3 would straddle the end of 'a_in'"},
        /* Rule 3 */
        {"cb_reserve_back(a_in, 1); cb_reserve_back(a_in, 1);\ncb_push_back(a_in, 2);",
         "reader.cpp:2: error: cb_push_back gives up 2 pages of 'a_in', where the kernel has "
         "reserved 1"},
        {"cb_reserve_back(a_in, 2); cb_push_back(a_in, 2); cb_wait_front(a_in, "
         "1);\ncb_wait_front(a_in, 1);",
         "reader.cpp:2: error: cb_wait_front finds the same pages of 'a_in' again, and never sees "
         "the 1 pushed after them"},
        /* Rule 4 */
        {"cb_pop_front(a_in, 1);", "reader.cpp:1: error: cb_pop_front gives up 1 page of 'a_in', "
                                   "where the kernel has awaited 0"},
        {"cb_reserve_back(a_in, 1); cb_push_back(a_in, 1);\n" READ_A,
         "reader.cpp:2: error: noc_async_read_tile touches pages of 'a_in' that the kernel has "
         "neither reserved nor awaited"},
    };
    check_readers(state, breaches, COUNT(breaches));
    assert_rig_fails(state, &(Rig){.outputs = 1, .writer = "cb_reserve_back(a_in, 1);"},
                     "writer.cpp:1: error: 'a_in' can have one producer, and that is reader");
}

static void barriers(void **state) {
    static const Breach breaches[] = {
        /* Rule 6 */
        {"cb_reserve_back(a_in, 1);\n" READ_A "\ncb_push_back(a_in, 1);",
         "reader.cpp:3: error: cb_push_back comes before the noc_async_read_tile of line 2 has "
         "landed in 'a_in': call noc_async_read_barrier first"},
        {READ_A "\n" WRITE_Y, "reader.cpp:2: error: noc_async_write_tile comes before the "
                              "noc_async_read_tile of line 1"},
        {"\n#line 50 \"copies.hpp\"\n" READ_A "\n#line 2 \"reader.cpp\"\n" WRITE_Y,
         "comes before the noc_async_read_tile of copies.hpp:50 has"},
        /* Rule 7 */
        {WRITE_Y "\n" READ_A, "reader.cpp:2: error: noc_async_read_tile comes before the "
                              "noc_async_write_tile of line 1"},
        {"cb_reserve_back(a_in, 1); cb_push_back(a_in, 1); cb_wait_front(a_in, 1);\n" WRITE_Y
         "\ncb_pop_front(a_in, 1);",
         "reader.cpp:3: error: cb_pop_front comes before the noc_async_write_tile of line 2 has "
         "left 'a_in'"},
        {WRITE_Y "\n*as<float>(get_read_ptr(a_in)) = 1; noc_async_write_barrier();",
         "reader.cpp:1: error: the source of this noc_async_write_tile changed before its barrier"},
        /* Rule 9 */
        {READ_A "\nnoc_async_write_barrier();",
         "reader.cpp:1: error: the kernel returned without a barrier for this noc_async_read_tile"},
        {WRITE_Y, "reader.cpp:1: error: the kernel returned without a barrier for this "
                  "noc_async_write_tile"},
        /* Rule 25 */
        {READ_A "float early = *as<float>(get_write_ptr(a_in)); noc_async_read_barrier();\n"
                "as<float>(get_write_ptr(a_in))[16] = early;" WRITE_Y "noc_async_write_barrier();",
         "error: y[0, 1, 0] was never written, or depends on padding or on memory that nothing "
         "wrote"},
        /* Rule 16 */
        {"noc_async_read_barrier(1);",
         "reader.cpp:1: error: noc_async_read_barrier uses NoC 1, but the reader has NoC 0"},
    };
    check_readers(state, breaches, COUNT(breaches));
}

static void addresses(void **state) {
    static const Breach breaches[] = {
        /* Rule 10 */
        {"noc_async_read_tile(1, a, get_write_ptr(a_in));",
         "reader.cpp:1: error: page 1 is out of range: 'a' has 1"},
        {"InterleavedAddrGen<true>{12, 4096}.get_noc_addr(0);",
         "reader.cpp:1: error: 0xc is not the address of a tensor"},
        {"InterleavedAddrGen<true>{a.bank_base_address, 2048}.get_noc_addr(0);",
         "reader.cpp:1: error: the pages of 'a' have 4096 bytes, not 2048"},
        {"noc_async_read(get_noc_addr(0, a, 4064), get_write_ptr(a_in), 64);",
         "reader.cpp:1: error: noc_async_read of 64 bytes runs past the end of 'a'"},
        {"noc_async_read(get_noc_addr(0, a, 4096), get_write_ptr(a_in), 64);",
         "reader.cpp:1: error: noc_async_read uses a DRAM address that is in no tensor"},
        {"noc_async_read_tile(0, a, get_write_ptr(halves));",
         "reader.cpp:1: error: noc_async_read_tile of 4096 bytes runs past the end of 'halves'"},
        {"noc_async_read_tile(0, a, 64);",
         "reader.cpp:1: error: noc_async_read_tile uses L1 address 0x40, which is in no buffer"},
        {"noc_async_read_tile(0, a, 1 << 31);", "reader.cpp:1: error: noc_async_read_tile is given "
                                                "0x80000000, which is not an address in L1"},
        {"noc_async_read(a.bank_base_address, get_write_ptr(a_in), 64);",
         "which get_noc_addr did not make"},
        {"get_noc_addr(0, 0, get_write_ptr(a_in));",
         "reader.cpp:1: error: no core of wormhole has the virtual coordinate (0, 0)"},
        {"noc_async_read(get_noc_addr(0, a), get_write_ptr(a_in), 0);",
         "reader.cpp:1: error: noc_async_read of no bytes"},
        {"noc_async_read(get_noc_addr(0, a, 16), get_write_ptr(a_in), 4);",
         "reader.cpp:1: error: noc_async_read is misaligned: its addresses must be equal modulo "
         "32"},
        {"noc_async_write(get_write_ptr(a_in), get_noc_addr(0, y, 8), 4);",
         "reader.cpp:1: error: noc_async_write is misaligned: its addresses must be equal modulo "
         "16"},
        {"noc_async_write_tile(0, a, get_read_ptr(a_in));",
         "reader.cpp:1: error: noc_async_write_tile writes to 'a', which is an input"},
        /* Rule 25 */
        {"get_arg_val<uint32_t>(4);",
         "reader.cpp:1: error: runtime argument 4 is not set: the kernel has 4"},
    };
    check_readers(state, breaches, COUNT(breaches));
    assert_rig_fails(
        state,
        &(Rig){.outputs = 1,
               .chip = "blackhole",
               .writer = "",
               .reader = "noc_async_read(get_noc_addr(0, a, 32), get_write_ptr(a_in), 4);"},
        "its addresses must be equal modulo 64");
}

#define START "compute_kernel_hw_startup(a, b, out);\n"
#define FILL "fill_tile_init(); tile_regs_acquire(); fill_tile(0, 1);\n"

static void dst_sections(void **state) {
    static const Breach breaches[] = {
        /* Rule 18 */
        {START "tile_regs_acquire();\ntile_regs_wait();",
         "compute.cpp:3: error: tile_regs_wait comes where tile_regs_commit is due\n  in the "
         "compute kernel of core (0, 0)"},
        {START "tile_regs_acquire();", "compute.cpp:2: error: after this call the kernel returned, "
                                       "with tile_regs_commit still due"},
        {START "fill_tile_init(); fill_tile(0, 1);",
         "compute.cpp:2: error: fill_tile belongs between tile_regs_acquire and tile_regs_commit"},
        {START FILL "pack_tile(0, out);",
         "compute.cpp:3: error: pack_tile belongs between tile_regs_wait and tile_regs_release"},
        /* Rule 19 */
        {START FILL "fill_tile(3, 1);\nfill_tile(4, 1);",
         "compute.cpp:4: error: fill_tile uses DST slot 4, but a section has 4"},
        {START "matmul_block_init(a, b, 0, 2, 2); tile_regs_acquire();\nmatmul_block(a, b, 0, 0, "
               "1, 0, 2, 2, 1);",
         "compute.cpp:3: error: matmul_block uses DST slot 4"},
        /* Rule 22 */
        {START FILL "emit(); tile_regs_acquire(); exp_tile_init();\nexp_tile(0);",
         "compute.cpp:4: error: exp_tile reads DST slot 0, which nothing in this section has "
         "written"},
        {START FILL "mul_init(a, b); mul_tiles(a, b, 0, 0, 0);",
         "compute.cpp:3: error: mul_tiles would add its product to what DST slot 0 already holds"},
        {START FILL "fill_tile(2, 1); mask_tile_init(); mask_tile(0, 2);",
         "compute.cpp:3: error: mask_tile takes its mask from the slot after its data"},
        /* Rule 4 */
        {START FILL
         "tile_regs_commit(); tile_regs_wait();\npack_tile(0, out); tile_regs_release();",
         "compute.cpp:4: error: pack_tile uses page 0 of 'out', where the kernel has reserved 0"},
        {START "add_init(a, b); tile_regs_acquire();\nadd_tiles(a, b, 0, 0, 0);",
         "compute.cpp:3: error: add_tiles uses page 0 of 'a_in', where the kernel has awaited 0"},
        /* Rule 23 */
        {START FILL "pack_reconfig_l1_acc(1); emit();",
         "pack_tile adds to a page of 'out' that nothing has written: call "
         "pack_reconfig_l1_acc(0)"},
        {START "fill_tile_init(); copy_init(a); for (int i = 0; i < 5; i++) {\n"
               "pack_reconfig_l1_acc(i == 4); tile_regs_acquire(); fill_tile(0, 1); emit(1, a);\n"
               "cb_wait_front(a, 1); tile_regs_acquire(); copy_tile(a, 0, 0); tile_regs_commit();\n"
               "tile_regs_wait(); tile_regs_release(); cb_pop_front(a, 1); }",
         "pack_tile adds to a page of 'a_in' that holds an earlier result, which has been used"},
        /* Rule 24 */
        {START FILL "tile_regs_commit(); cb_reserve_back(out, 2); tile_regs_wait();\npack_tile(0, "
                    "out, 1); tile_regs_release();",
         "compute.cpp:4: error: pack_tile ignores its index, 1, and would pack page 0 of 'out'"},
    };
    static const Rig rig = {
        .config = WIDE_DST,
        .headers =
            "eltwise_binary mask matmul tile_move_copy eltwise_unary/exp eltwise_unary/fill"};
    check_computes(state, &rig, breaches, COUNT(breaches));
}

static void inits(void **state) {
    static const Breach breaches[] = {
        /* Rule 17 */
        {"add_init(a, b);",
         "compute.cpp:1: error: add_init comes before compute_kernel_hw_startup"},
        {START START,
         "compute.cpp:2: error: compute_kernel_hw_startup starts the engines a second time"},
        /* Rule 20 */
        {START "add_tiles(a, b, 0, 0, 0);", "compute.cpp:2: error: add_tiles needs its init first"},
        {START "add_init(a, b); sub_init(a, b);\nadd_tiles(a, b, 0, 0, 0);",
         "compute.cpp:3: error: add_tiles needs its init first: the latest, sub_init on line 2, is "
         "for another operation"},
        {START "add_init(a, halves); add_tiles(a, b, 0, 0, 0);",
         "is for a buffer of another format"},
        {START "matmul_init(a, b); matmul_block(a, b, 0, 0, 0, 1, 1, 1, 1);",
         "is for another transpose flag"},
        {START "matmul_init(a, b); matmul_block(a, b, 0, 0, 0, 0, 2, 1, 1);",
         "is for another block shape"},
        {START "matmul_init(a, b);\n" FILL
               "exp_tile_init(); exp_tile(0); matmul_tiles(a, b, 0, 0, 1);",
         "compute.cpp:4: error: matmul_tiles needs its init again: the exp_tile of line 4"},
        {START FILL "exp_tile(0);", "compute.cpp:3: error: exp_tile needs exp_tile_init first: the "
                                    "latest init is fill_tile_init, on line 2"},
        {START FILL "exp_tile_init<true>(); exp_tile(0);",
         "compute.cpp:3: error: exp_tile and the exp_tile_init of line 3 have different template "
         "arguments"},
        {START FILL "typecast_tile_init<0, 5>(); typecast_tile<0, 5>(0);",
         "compute.cpp:3: error: typecast_tile needs fp32_dest_acc"},
        /* Rule 23 */
        {START "reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(a, b, out);\nadd_init(a, b);",
         "compute.cpp:3: error: the packer still masks its output for the reduce_init of line 2"},
    };
    static const Rig rig = {.headers = "eltwise_binary matmul reduce eltwise_unary/exp "
                                       "eltwise_unary/fill eltwise_unary/typecast"};
    check_computes(state, &rig, breaches, COUNT(breaches));
}

#define SPREAD_ROW(cb) \
    "unary_bcast_init<BroadcastType::ROW>(" cb "); unary_bcast<BroadcastType::ROW>(" cb ", 0, 0);"

static void formats(void **state) {
    static const Breach breaches[] = {
        /* Rule 21 */
        {START "matmul_init(halves, b); matmul_tiles(halves, b, 0, 0, 0);",
         "compute.cpp:2: error: matmul_tiles passes 'halves' (Float16_b) through SrcB, which is "
         "set for Float32: call reconfig_data_format_srcb first"},
        {START
         "reconfig_data_format_srca(halves, halves); copy_init(halves); copy_tile(halves, 0, 0);",
         "compute.cpp:2: error: copy_tile passes 'halves' (Float16_b) through SrcA"},
        {START "reconfig_data_format(b, halves); reduce_init<PoolType::SUM, "
               "ReduceDim::REDUCE_ROW>(b, halves, out);\n"
               "reduce_tile<PoolType::SUM, ReduceDim::REDUCE_ROW>(b, halves, 0, 0, 0);",
         "reduce_tile passes 'b_in' (Float32) through SrcB"},
        {START FILL "tile_regs_commit(); tile_regs_wait(); pack_tile(0, halves);",
         "compute.cpp:3: error: pack_tile passes 'halves' (Float16_b) through the packer, which is "
         "set for Float32"},
        {START "copy_init(b); copy_tile(b, 0, 0);",
         "through SrcA, which is set for Float32 with unpack_to_dest"},
        {START "reconfig_data_format_srcb(halves);" SPREAD_ROW("halves"),
         "compute.cpp:2: error: unary_bcast would write the rows of 'halves' as if DST had 16 "
         "bits"},
        {START "reconfig_data_format_srca(halves);" SPREAD_ROW("b"),
         "compute.cpp:2: error: unary_bcast passes 'b_in' (Float32) through SrcA, which is set for "
         "Float16_b"},
        {START "add_init(a, b); add_tiles(a, b, 0, 0, 0);",
         "compute.cpp:2: error: add_tiles cannot read 'a_in', which unpacks straight to DST"},
    };
    static const Rig rig = {
        .config = WIDE_DST ", 'unpack_to_dest': [0]",
        .headers = "bcast eltwise_binary matmul reduce tile_move_copy eltwise_unary/fill"};
    check_computes(state, &rig, breaches, COUNT(breaches));
    check_computes(
        state, &(Rig){.format = "Int32"},
        &(Breach){START, "compute.cpp:1: error: 'a_in' holds Int32, which needs fp32_dest_acc"}, 1);
    assert_rig_fails(state,
                     &(Rig){.outputs = 1,
                            .writer = "",
                            .headers = "reduce",
                            .b = {1},
                            .compute = START
                            "take_inputs(); reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(a, "
                            "b, out); tile_regs_acquire();\n"
                            "reduce_tile<PoolType::MAX, ReduceDim::REDUCE_ROW>(a, b, 0, 0, 0);"},
                     "compute.cpp:3: error: the scaler in 'b_in' needs its factor in row 0 of each "
                     "face and zeros elsewhere, but element (0, 1) is 0");
}

static void releases(void **state) {
    static const Breach old[] = {
        {"binary_op_init_common(b, b, out); tile_regs_acquire();\nmm_init(b, b, out);",
         "compute.cpp:2: error: mm_init resets DST, so it cannot stand in a section"},
        {"transpose_wh_init(a, out);\ntranspose_wh_tile(a, 0, 0);",
         "compute.cpp:2: error: transpose_wh_tile cannot read 'a_in'"},
        {"\n\nadd_init(a, b);", "compute.cpp:3:1: error:"},
        {"binary_op_init_common(b, b, out); " FILL,
         "compute.cpp:1: error: fill_tile may run before the unpacker has made DST 32 bits wide"},
        {"binary_op_init_common(b, b, out); take_inputs(); add_tiles_init(b, b);"
         "tile_regs_acquire(); add_tiles(b, b, 0, 0, 0); fill_tile_init();\n"
         "fill_tile(1, 2); sub_binary_tile_init(); sub_binary_tile(1, 0);",
         "compute.cpp:2: error: sub_binary_tile needs its first operand in the lower slot"},
    };
    check_computes(
        state,
        &(Rig){.old = true,
               .reader = "cb_reserve_back(a_in, 1); cb_push_back(a_in, 1);"
                         "cb_reserve_back(b_in, 1); cb_push_back(b_in, 1);",
               .config = WIDE_DST ", 'unpack_to_dest': [0]",
               .headers =
                   "eltwise_binary eltwise_binary_sfpu eltwise_unary/fill matmul transpose_wh"},
        old, COUNT(old));
    check_computes(state, &(Rig){.headers = "matmul"},
                   &(Breach){"\n\nmm_init(a, b, out);", "compute.cpp:3:1: error:"}, 1);
}

static void deadlock_names_every_thread(void **state) {
    static const Rig rig = {
        .outputs = 1,
        .cores = "[[0, 0, 2, 1]]",
        .headers = "eltwise_binary",
        .reader = "if (get_absolute_logical_x() == 2 && get_absolute_logical_y() == 1) return;\n"
                  "for (;;) { cb_reserve_back(a_in, 1); cb_push_back(a_in, 1); }",
        .compute = START "add_init(a, b); tile_regs_acquire();\n"
                         "cb_wait_front(b, 2);\n"
                         "add_tiles(b, b, 0, 1, 0);\n"
                         "tile_regs_commit(); tile_regs_wait(); tile_regs_release();"};
    static const char *const lines[] = {
        "reader.cpp:2: error: deadlock in launch 'rig' (rig.tl:3:1)\n  cores (0, 0), (1, 0), (2, "
        "0), (0, 1) and 1 more:\n",
        "reader.cpp:2: reader waits in cb_reserve_back for 1 free page of 'a_in', which holds 4 of "
        "4\n",
        "compute.cpp:3: compute (unpack) waits in cb_wait_front for 2 full pages of 'b_in', which "
        "holds 0 of 4\n",
        "compute.cpp:4: compute (math) waits in add_tiles for operands from unpack\n",
        "compute.cpp:5: compute (pack) waits in tile_regs_wait for math to commit DST\n",
        "writer.cpp:2: writer waits in cb_wait_front for 1 full page of 'out', which holds 0 of "
        "4\n  core (2, 1):\n",
        "reader.cpp: reader has returned\n",
    };
    assert_rig_fails(state, &rig, "deadlock");
    for (size_t i = 0; i < COUNT(lines); i++) assert_error(TL_ERROR_DEVICE, lines[i]);
}

static void runaway_kernels(void **state) {
    static const Breach breaches[] = {
        {"\nas<char>(get_write_ptr(out))[1 << 20] = 0;",
         "reader.cpp:2: error: after this call, the kernel touched address 0x"},
        {"\nASSERT(me == 1);", "reader.cpp:2: error: ASSERT(me == 1) fails"},
        {"noc_async_read_one_packet(0, 0, 8193);",
         "reader.cpp:1: error: the transfer is longer than one packet"},
        {"for (int i = 0; i < me; i++) {}", "sign-compare"}, /* as the vendor's flags have it */
        {"get_write_ptr(out); __builtin_abort();",
         "reader.cpp:1: error: after this call, the kernel crashed"},
        {"auto *word = as<int>(get_write_ptr(out)); while (*word) {}",
         "reader.cpp:1: error: after this call, the kernel ran for 2 seconds without another"},
        {"for (;;) get_write_ptr(out);",
         "reader.cpp:1: error: the kernel has made 100000000 calls"},
        {"for (;;) " WRITE_Y, "reader.cpp:1: error: 262144 transfers have no barrier yet"},
        {"extern void leave(int) asm('_exit'); leave(0);",
         "program.json: error: the simulation ended early"},
    };
    check_readers(state, breaches, COUNT(breaches));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(circular_buffers),
        TEST(barriers),
        TEST(addresses),
        TEST(dst_sections),
        TEST(inits),
        TEST(formats),
        TEST(releases),
        TEST(deadlock_names_every_thread),
        TEST(runaway_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
