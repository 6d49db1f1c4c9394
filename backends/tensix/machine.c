#include "backends/tensix/machine.h"

#include <stdlib.h>
#include <string.h>

/* In each table the first is the default. */
static const Chip chips[] = {
    {"wormhole", 8, 8, .buffer_indices = 32, .l1_bytes = 1393000, .dram_bytes = INT64_C(12) << 30,
     .tensors = 40, .read_alignment = 32},
    {"blackhole", 11, 10, .buffer_indices = 64, .l1_bytes = 1461000,
     .dram_bytes = INT64_C(32) << 30, .tensors = 120, .caches_l1 = true, .read_alignment = 64,
     .flags_overtake = true},
};

static const Release releases[] = {
    {.name = "0.81",
     .id = RELEASE_0_81,
     .buffer_indices = 64,
     .runtime_arguments = 341,
     .mover_header = "api/dataflow/dataflow_api.h",
     .compute_header = "api/compute/compute_kernel_api.h",
     .print_header = "api/debug/dprint.h",
     .prints_by_format = true,
     .compute_folder = "api/compute/",
     .compute_opening = "void kernel_main() {\n",
     .compute_closing = "}\n",
     .has_accessors = true,
     .read_page = "noc_async_read_page",
     .write_page = "noc_async_write_page",
     .start_unary = "compute_kernel_hw_startup",
     .start_binary = "compute_kernel_hw_startup",
     .start_matmul = "compute_kernel_hw_startup<SrcOrder::Reverse>",
     .start_headers = {"compute_kernel_hw_startup.h", "compute_kernel_hw_startup.h",
                       "compute_kernel_hw_startup.h"}},
    {.name = "0.59",
     .id = RELEASE_0_59,
     .buffer_indices = 32,
     .runtime_arguments = 256,
     .mover_header = "dataflow_api.h",
     .compute_header = "compute_kernel_api.h",
     .print_header = "debug/dprint.h",
     .compute_folder = "compute_kernel_api/",
     .compute_opening = "namespace NAMESPACE {\nvoid MAIN {\n",
     .compute_closing = "}\n} // namespace NAMESPACE\n",
     .read_page = "noc_async_read_tile",
     .write_page = "noc_async_write_tile",
     .start_unary = "init_sfpu",
     .start_binary = "binary_op_init_common",
     .start_matmul = "mm_init",
     .start_headers = {"eltwise_unary/eltwise_unary.h", "eltwise_binary.h", "matmul.h"},
     .start_math = "tlc::start_math",
     .direct_copy_init = "tlc::direct_copy_init"},
};

static const struct {
    const char *name;
    int64_t tile_bytes;
} formats[TYPE_COUNT] = {
    [TYPE_BOOL] = {"Float16_b", 2048}, [TYPE_BF16] = {"Float16_b", 2048},
    [TYPE_F16] = {"Float32", 4096},    [TYPE_F32] = {"Float32", 4096},
    [TYPE_BFP8] = {"Bfp8_b", 1088},    [TYPE_BFP4] = {"Bfp4_b", 576},
    [TYPE_I32] = {"Int32", 4096},      [TYPE_U32] = {"UInt32", 4096},
    [TYPE_U16] = {"UInt16", 2048},     [TYPE_I16] = {"Raw16", 2048},
    [TYPE_I8] = {"Raw8", 1024},        [TYPE_U8] = {"Raw8", 1024},
    [TYPE_F8E4M3] = {"Raw8", 1024},    [TYPE_F8E5M2] = {"Raw8", 1024},
    [TYPE_I64] = {"Raw64", 8192},      [TYPE_U64] = {"Raw64", 8192},
    [TYPE_F64] = {"Raw64", 8192},      [TYPE_STRING] = {"Raw64", 8192},
};

const char *format_name(Element element) { return formats[element].name; }
int64_t tile_bytes(Element element) { return formats[element].tile_bytes; }

bool has_fast_pages(Element element) { return strchr("FB", *format_name(element)); }

/* Reads a number from 1 to `limit` that `end` follows, or gives 0. */
static int read_side(const char **text, char end, int limit) {
    if (**text < '0' || **text > '9') return 0;
    char *rest = NULL;
    long side = strtol(*text, &rest, 10);
    if (*rest != end || side > limit) return 0;
    *text = rest + 1;
    return (int)side;
}

const TensixMachine *tensix_machine(Context *cx, const char *chip, const char *cores,
                                    const char *metalium) {
    TensixMachine *machine = arena_alloc(&cx->arena, sizeof *machine);
    for (size_t i = COUNT_OF(chips); i--;)
        if (!chip || !strcmp(chip, chips[i].name)) machine->chip = &chips[i];
    for (size_t i = COUNT_OF(releases); i--;)
        if (!metalium || !strcmp(metalium, releases[i].name)) machine->release = &releases[i];
    if (!machine->chip) {
        diag_error(&cx->diagnostics, (Loc){0}, "--chip is wormhole or blackhole, not '%s'", chip);
        return NULL;
    }
    if (!machine->release) {
        diag_error(&cx->diagnostics, (Loc){0}, "--metalium is 0.81 or 0.59, not '%s'", metalium);
        return NULL;
    }

    const Chip *whole = machine->chip;
    const char *rest = cores;
    machine->width = cores ? read_side(&rest, 'x', whole->width) : whole->width;
    machine->height = cores ? read_side(&rest, '\0', whole->height) : whole->height;
    if (machine->width && machine->height) return machine;
    diag_error(&cx->diagnostics, (Loc){0}, "--cores is WxH, from 1x1 to %dx%d on %s, not '%s'",
               whole->width, whole->height, whole->name, cores);
    return NULL;
}

const char *machine_options(Context *cx, const TensixMachine *machine) {
    return arena_format(&cx->arena, "--chip %s --cores %dx%d --metalium %s", machine->chip->name,
                        machine->width, machine->height, machine->release->name);
}
