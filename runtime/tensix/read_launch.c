/* read_launch.c: reads one launch of a program.json, and holds it to the chip's limits. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/tensix/program.h"

enum { MAX_COMPILE_ARGS = 4096, MAX_DEFINES = 256, MAX_KERNELS = 12288 };

/* TensorAccessorArgs's first word, for a buffer that is interleaved in DRAM. */
enum { ACCESSOR_IN_DRAM = 2 };

static const char *const kinds[] = {
    [KERNEL_READER] = "reader", [KERNEL_WRITER] = "writer", [KERNEL_COMPUTE] = "compute"};

static bool has_core(const CoreList *list, Coordinate core) {
    for (size_t i = 0; i < list->count; i++)
        if (list->cores[i].x == core.x && list->cores[i].y == core.y) return true;
    return false;
}

static void add_rectangle(Json *json, const Chip *chip, const cJSON *item, CoreList *list) {
    if (!cJSON_IsArray(item) || cJSON_GetArraySize(item) != 4)
        sim_json_fail(json, item, "expected a rectangle, [x0, y0, x1, y1]");
    int64_t x0 = sim_json_integer(json, cJSON_GetArrayItem(item, 0), 0, chip->grid.x - 1);
    int64_t y0 = sim_json_integer(json, cJSON_GetArrayItem(item, 1), 0, chip->grid.y - 1);
    int64_t x1 = sim_json_integer(json, cJSON_GetArrayItem(item, 2), x0, chip->grid.x - 1);
    int64_t y1 = sim_json_integer(json, cJSON_GetArrayItem(item, 3), y0, chip->grid.y - 1);
    for (uint32_t y = (uint32_t)y0; y <= y1; y++) {
        for (uint32_t x = (uint32_t)x0; x <= x1; x++) {
            if (has_core(list, (Coordinate){x, y}))
                sim_json_fail(json, item, "core (%u, %u) is listed twice", x, y);
            list->cores[list->count++] = (Coordinate){x, y};
        }
    }
}

static CoreList read_cores(Json *json, const Chip *chip, const cJSON *rectangles) {
    if (sim_json_length(json, rectangles, MAX_CORES) == 0)
        sim_json_fail(json, rectangles, "expected at least one rectangle");
    CoreList list = {.cores = sim_json_alloc(json, MAX_CORES, sizeof *list.cores)};
    for (const cJSON *item = rectangles->child; item; item = item->next)
        add_rectangle(json, chip, item, &list);
    return list;
}

static _Noreturn void refuse_l1(Json *json, const Chip *chip, const cJSON *list,
                                const Launch *launch, int64_t total) {
    const char *parts = "";
    for (const Buffer *b = launch->buffers; b < launch->buffers + MAX_BUFFERS; b++)
        if (b->name)
            parts = sim_json_print(json, "%s\n  '%s': %u pages of %u bytes", parts, b->name,
                                   b->pages, b->format->tile_bytes);
    sim_json_fail(json, list, "these take %" PRId64 " bytes of L1, and %s has room for %u%s", total,
                  chip->name, chip->l1_bytes, parts);
}

static void read_buffers(Json *json, const Program *program, const cJSON *list, Launch *launch) {
    uint32_t indices = program->chip->buffer_indices;
    if (program->release->buffer_indices < indices) indices = program->release->buffer_indices;
    sim_json_length(json, list, indices);

    int64_t total = 0;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        JSON_KEYS(json, item, "index", "name", "format", "pages");
        const cJSON *index = sim_json_member(json, item, "index");
        Buffer *buffer = &launch->buffers[sim_json_integer(json, index, 0, indices - 1)];
        if (buffer->name) sim_json_fail(json, index, "'%s' has this index too", buffer->name);
        buffer->name = sim_json_text(json, sim_json_member(json, item, "name"));
        buffer->format = sim_read_format(json, item);
        buffer->pages =
            (uint32_t)sim_json_integer(json, sim_json_member(json, item, "pages"), 1, INT32_MAX);
        buffer->offset = (uint32_t)total;
        total += (int64_t)buffer->pages * buffer->format->tile_bytes;
    }
    if (total > program->chip->l1_bytes) refuse_l1(json, program->chip, list, launch, total);
    launch->l1_bytes = (uint32_t)total;
}

static uint32_t read_word(Json *json, const cJSON *item) {
    return (uint32_t)sim_json_integer(json, item, INT32_MIN, UINT32_MAX);
}

static void read_semaphores(Json *json, const cJSON *list, Launch *launch) {
    sim_json_length(json, list, MAX_SEMAPHORES);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        JSON_KEYS(json, item, "name", "initial");
        const cJSON *initial = sim_json_optional(item, "initial");
        size_t id = launch->semaphore_count++;
        launch->semaphores[id].name = sim_json_text(json, sim_json_member(json, item, "name"));
        launch->semaphores[id].initial = initial ? read_word(json, initial) : 0;
    }
}

static const Value *read_reference(Json *json, const Program *program, const cJSON *item,
                                   bool tensor) {
    const char *name = sim_json_text(json, item);
    const Value *value = sim_find_value(program, name);
    if (!value || (value->rank > 0) != tensor)
        sim_json_fail(json, item, "the program has no %s named '%s'", tensor ? "tensor" : "scalar",
                      name);
    return value;
}

static void read_compile_args(Json *json, const Program *program, const cJSON *list,
                              Kernel *kernel) {
    size_t count = sim_json_length(json, list, MAX_COMPILE_ARGS);
    uint32_t *word = kernel->compile_args = sim_json_alloc(json, 2 * count, sizeof *word);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        if (!cJSON_IsObject(item)) {
            *word++ = read_word(json, item);
            continue;
        }
        JSON_KEYS(json, item, "accessor");
        if (!program->release->has_accessors)
            sim_json_fail(json, item, "Metalium %s has no TensorAccessor", program->release->name);
        const cJSON *name = sim_json_member(json, item, "accessor");
        *word++ = ACCESSOR_IN_DRAM;
        *word++ = read_reference(json, program, name, true)->format->tile_bytes;
    }
    kernel->compile_arg_count = (size_t)(word - kernel->compile_args);
}

/* A word, or the virtual coordinate of a logical one along an axis, 'x' or 'y'. */
static uint32_t read_number(Json *json, const Chip *chip, const cJSON *item, char axis) {
    if (!axis) return read_word(json, item);
    uint32_t limit = axis == 'x' ? chip->grid.x : chip->grid.y;
    uint32_t logical = (uint32_t)sim_json_integer(json, item, 0, limit - 1);
    Coordinate virtual = chip->virtual_coordinate((Coordinate){logical, logical});
    return axis == 'x' ? virtual.x : virtual.y;
}

/* `cores` is 0 for a common argument. */
static Argument read_numbers(Json *json, const Chip *chip, const cJSON *item, size_t cores,
                             char axis) {
    if (!cJSON_IsArray(item)) return (Argument){.word = read_number(json, chip, item, axis)};
    if (cores == 0) sim_json_fail(json, item, "a common argument is the same on every core");
    if ((size_t)cJSON_GetArraySize(item) != cores)
        sim_json_fail(json, item, "has %d words for %zu cores", cJSON_GetArraySize(item), cores);
    uint32_t *words = sim_json_alloc(json, cores, sizeof *words);
    size_t core = 0;
    for (const cJSON *word = item->child; word; word = word->next)
        words[core++] = read_number(json, chip, word, axis);
    return (Argument){.per_core = words};
}

static Argument read_runtime_arg(Json *json, const Program *program, const cJSON *item,
                                 size_t cores) {
    if (!cJSON_IsObject(item)) return read_numbers(json, program->chip, item, cores, 0);
    JSON_KEYS(json, item, "address", "scalar", "scalar_low", "scalar_high", "noc_x", "noc_y");
    if (cJSON_GetArraySize(item) != 1)
        sim_json_fail(json, item, "expected an address, a scalar or a coordinate");
    const cJSON *value = item->child;
    if (sim_json_optional(item, "address"))
        return (Argument){.word = read_reference(json, program, value, true)->address};
    if (sim_json_optional(item, "noc_x"))
        return read_numbers(json, program->chip, value, cores, 'x');
    if (sim_json_optional(item, "noc_y"))
        return read_numbers(json, program->chip, value, cores, 'y');

    Value *scalar = &program->values[read_reference(json, program, value, false) - program->values];
    if (sim_json_optional(item, "scalar")) {
        scalar->as_one_word = true;
        return (Argument){.scalar = scalar};
    }
    if (!is_integer(program->signature.parameters[scalar - program->values].dtype))
        sim_json_fail(json, value, "'%s' is not an integer", scalar->name);
    return (Argument){.scalar = scalar, .high = sim_json_optional(item, "scalar_high") != NULL};
}

static Arguments read_runtime_args(Json *json, const Program *program, const cJSON *list,
                                   size_t limit, size_t cores) {
    size_t count = sim_json_length(json, list, limit);
    Arguments arguments = {.items = sim_json_alloc(json, count, sizeof *arguments.items)};
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        arguments.items[arguments.count++] = read_runtime_arg(json, program, item, cores);
    }
    return arguments;
}

static bool is_identifier(const char *text) {
    size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
    return length > 0 && text[length] == '\0' && strspn(text, "0123456789") == 0;
}

static void read_defines(Json *json, const cJSON *object, Kernel *kernel) {
    if (!object) return;
    if (!cJSON_IsObject(object) || cJSON_GetArraySize(object) > MAX_DEFINES)
        sim_json_fail(json, object, "expected an object of at most %d macros", MAX_DEFINES);
    kernel->defines = (const char **)sim_json_alloc(json, MAX_DEFINES, sizeof *kernel->defines);
    for (const cJSON *item = object->child; item; item = item->next) {
        if (!is_identifier(item->string)) sim_json_fail(json, item, "not a macro's name");
        if (sim_json_optional(object, item->string) != item)
            sim_json_fail(json, item, "repeated key");
        kernel->defines[kernel->define_count++] =
            sim_json_print(json, "-D%s=%s", item->string, sim_json_text(json, item));
    }
}

static void read_config(Json *json, const Launch *launch, const cJSON *object, Kernel *kernel) {
    static const char *const fidelities[] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};
    ComputeConfig *config = &kernel->config;
    config->fidelity = 4;
    if (!object) return;
    if (kernel->kind != KERNEL_COMPUTE)
        sim_json_fail(json, object, "only a compute kernel has one");
    JSON_KEYS(json, object, "fidelity", "fp32_dest_acc", "dst_full_sync", "unpack_to_dest");

    const cJSON *fidelity = sim_json_optional(object, "fidelity");
    if (fidelity) config->fidelity = 1 + (int)JSON_CHOICE(json, fidelity, fidelities);
    config->fp32_dest = sim_json_flag(json, sim_json_optional(object, "fp32_dest_acc"));
    config->full_sync = sim_json_flag(json, sim_json_optional(object, "dst_full_sync"));

    const cJSON *list = sim_json_optional(object, "unpack_to_dest");
    if (sim_json_length(json, list, MAX_BUFFERS) > 0 && !config->fp32_dest)
        sim_json_fail(json, list, "needs fp32_dest_acc");
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list) {
        int64_t index = sim_json_integer(json, item, 0, MAX_BUFFERS - 1);
        if (!launch->buffers[index].name ||
            launch->buffers[index].format->code != TL_FORMAT_FLOAT32)
            sim_json_fail(json, item, "the launch has no Float32 buffer of index %" PRId64, index);
        config->unpack_to_dest[index] = true;
    }
}

static bool is_utf16(const char *path) {
    char mark[3] = "";
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool has_mark =
        fgets(mark, sizeof mark, file) && (!strcmp(mark, "\xff\xfe") || !strcmp(mark, "\xfe\xff"));
    fclose(file);
    return has_mark;
}

static const char *read_path(Json *json, const Program *program, const cJSON *item) {
    const char *file = sim_json_text(json, item);
    const char *slash = strrchr(program->path, '/');
    int folder = slash && *file != '/' ? (int)(slash + 1 - program->path) : 0;
    const char *path = sim_json_print(json, "%.*s%s", folder, program->path, file);
    /* The compiler would take these for an option, or for a file of options. */
    if (*path == '-' || *path == '@') path = sim_json_print(json, "./%s", path);

    struct stat status;
    if (stat(path, &status) != 0)
        sim_json_fail(json, item, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) sim_json_fail(json, item, "%s is not a file", path);
    if (is_utf16(path)) sim_json_fail(json, item, "%s is in UTF-16; save it as UTF-8", path);
    return path;
}

static void check_placement(Json *json, const Launch *launch, const cJSON *item,
                            const Kernel *kernel) {
    for (size_t i = 0; i < kernel->cores.count; i++) {
        Coordinate core = kernel->cores.cores[i];
        if (!has_core(&launch->cores, core))
            sim_json_fail(json, item, "core (%u, %u) is not one of the launch's", core.x, core.y);
        for (const Kernel *other = launch->kernels; other < kernel; other++) {
            if (!has_core(&other->cores, core)) continue;
            if (other->kind == kernel->kind)
                sim_json_fail(json, item, "core (%u, %u) has a %s kernel already", core.x, core.y,
                              kinds[kernel->kind]);
            if (other->kind != KERNEL_COMPUTE && kernel->kind != KERNEL_COMPUTE &&
                other->noc == kernel->noc)
                sim_json_fail(json, item,
                              "the reader and the writer of core (%u, %u) both use NoC %u", core.x,
                              core.y, kernel->noc);
        }
    }
}

static void read_kernel(Json *json, Program *program, const Launch *launch, const cJSON *item,
                        Kernel *kernel) {
    JSON_KEYS(json, item, "kind", "file", "cores", "noc", "defines", "compile_args", "runtime_args",
              "common_runtime_args", "config");
    if (program->kernel_count == MAX_KERNELS)
        sim_json_fail(json, item, "the limit for all launches is %d kernels", MAX_KERNELS);
    kernel->number = program->kernel_count++;
    kernel->kind = (KernelKind)JSON_CHOICE(json, sim_json_member(json, item, "kind"), kinds);
    const cJSON *cores = sim_json_optional(item, "cores");
    kernel->cores = cores ? read_cores(json, program->chip, cores) : launch->cores;
    const cJSON *noc = sim_json_optional(item, "noc");
    if (noc && kernel->kind == KERNEL_COMPUTE)
        sim_json_fail(json, noc, "a compute kernel has none");
    kernel->noc = noc ? (uint32_t)sim_json_integer(json, noc, 0, 1) : kernel->kind == KERNEL_WRITER;
    check_placement(json, launch, item, kernel);
    read_defines(json, sim_json_optional(item, "defines"), kernel);
    read_compile_args(json, program, sim_json_optional(item, "compile_args"), kernel);
    size_t limit = program->release->runtime_args;
    kernel->runtime_args = read_runtime_args(json, program, sim_json_optional(item, "runtime_args"),
                                             limit, kernel->cores.count);
    kernel->common_args =
        read_runtime_args(json, program, sim_json_optional(item, "common_runtime_args"),
                          limit - kernel->runtime_args.count, 0);
    read_config(json, launch, sim_json_optional(item, "config"), kernel);
    kernel->path = read_path(json, program, sim_json_member(json, item, "file"));
}

void sim_read_launch(Json *json, Program *program, const cJSON *item, Launch *launch) {
    JSON_KEYS(json, item, "name", "location", "cores", "buffers", "semaphores", "kernels");
    launch->name = sim_json_text(json, sim_json_member(json, item, "name"));
    launch->location = sim_json_text(json, sim_json_optional(item, "location"));
    launch->cores = read_cores(json, program->chip, sim_json_member(json, item, "cores"));
    read_buffers(json, program, sim_json_optional(item, "buffers"), launch);
    read_semaphores(json, sim_json_optional(item, "semaphores"), launch);

    const cJSON *kernels = sim_json_member(json, item, "kernels");
    size_t count = sim_json_length(json, kernels, KERNEL_KINDS * launch->cores.count);
    launch->kernels = sim_json_alloc(json, count, sizeof *launch->kernels);
    for (const cJSON *kernel = kernels->child; kernel; kernel = kernel->next)
        read_kernel(json, program, launch, kernel, &launch->kernels[launch->kernel_count++]);
}
