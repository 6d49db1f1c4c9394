/* read_program.c: opens a program.json, and places its tensors in DRAM. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/format.h"
#include "runtime/tensix/program.h"

enum { FORMAT_VERSION = 1, MAX_VALUES = 4096, MAX_LAUNCHES = 4096, MAX_MESSAGES = 65536 };

/* Far from the small numbers that a kernel might take for an address by mistake. */
enum { FIRST_DRAM_ADDRESS = 0x100000 };

static Coordinate on_wormhole(Coordinate core) { return (Coordinate){core.x + 18, core.y + 18}; }

static Coordinate on_blackhole(Coordinate core) {
    return (Coordinate){core.x + (core.x < 7 ? 1 : 3), core.y + 2};
}

static const Chip chips[] = {
    {.name = "wormhole",
     .macro = "ARCH_WORMHOLE",
     .grid = {8, 8},
     .packet_bytes = 8192,
     .l1_bytes = 1393000,
     .buffer_indices = 32,
     .banks = 12,
     .bank_bytes = INT64_C(1) << 30,
     .dram_read_alignment = 32,
     .floorplan = &sim_wormhole_floorplan,
     .virtual_coordinate = on_wormhole},
    {.name = "blackhole",
     .macro = "ARCH_BLACKHOLE",
     .grid = {11, 10},
     .packet_bytes = 16384,
     .l1_bytes = 1461000,
     .buffer_indices = 64,
     .banks = 8,
     .bank_bytes = INT64_C(1) << 32,
     .dram_read_alignment = 64,
     .floorplan = &sim_blackhole_floorplan,
     .virtual_coordinate = on_blackhole},
};

static const Release releases[] = {
    {.name = "0.81",
     .number = 81,
     .buffer_indices = 64,
     .runtime_args = 341,
     .has_accessors = true,
     .starts_once = true,
     .swaps_row_sums = true},
    {.name = "0.59",
     .number = 59,
     .buffer_indices = 32,
     .runtime_args = 256,
     .only_copies_to_dest = true,
     .unpacker_widens_dst = true},
};

const Format *sim_read_format(Json *json, const cJSON *owner) {
    return &sim_formats[JSON_CHOICE(json, sim_json_member(json, owner, "format"), sim_formats)];
}

const Value *sim_find_value(const Program *program, const char *name) {
    for (size_t i = 0; i < program->value_count; i++)
        if (strcmp(program->values[i].name, name) == 0) return &program->values[i];
    return NULL;
}

static Value *add_value(Json *json, Program *program, const cJSON *item, int role) {
    const cJSON *name = sim_json_member(json, item, "name");
    Value value = {.name = sim_json_text(json, name), .role = role};
    if (sim_find_value(program, value.name))
        sim_json_fail(json, name, "the name '%s' is taken", value.name);
    program->values[program->value_count] = value;
    return &program->values[program->value_count++];
}

/* Gives the number of pages. A double cannot overflow here, and is exact for whatever fits. */
static double read_shape(Json *json, const cJSON *shape, Value *tensor) {
    if (sim_json_length(json, shape, TL_MAX_RANK) == 0)
        sim_json_fail(json, shape, "a tensor has at least one size");
    double pages = 1;
    for (const cJSON *size = shape->child; size; size = size->next) {
        int64_t extent = sim_json_integer(json, size, 0, INT32_MAX);
        bool tiled = !size->next || !size->next->next;
        pages *= (double)(tiled ? tiles_along(extent) : extent);
        tensor->shape[tensor->rank++] = extent;
    }
    return pages;
}

static void read_tensor(Json *json, const cJSON *item, Value *tensor, const Chip *chip,
                        int64_t *free_address) {
    /* On the chip, a scalar result is a vector of one element. */
    bool is_scalar = tensor->role == TL_RESULT && !sim_json_optional(item, "shape");
    if (is_scalar) tensor->shape[tensor->rank++] = 1;
    const cJSON *shape = is_scalar ? item : sim_json_member(json, item, "shape");
    double pages = is_scalar ? 1 : read_shape(json, shape, tensor);
    tensor->format = sim_read_format(json, item);

    /* A spare page after each tensor keeps addresses distinct, and an overrun out of the next. */
    int64_t page_bytes = tensor->format->tile_bytes;
    int64_t room = ((chip->bank_bytes - *free_address) / page_bytes - 1) * chip->banks;
    if (pages > (double)room)
        sim_json_fail(json, shape,
                      "'%s' does not fit in what is left of %s's %" PRId64 " GiB of DRAM",
                      tensor->name, chip->name, chip->bank_bytes * chip->banks >> 30);
    tensor->pages = (int64_t)pages;
    tensor->bank_bytes = (tensor->pages + chip->banks - 1) / chip->banks * page_bytes;
    tensor->address = (uint32_t)*free_address;
    *free_address += tensor->bank_bytes + page_bytes;
}

static void read_default(Json *json, const cJSON *item, Value *value, tl_dtype dtype) {
    uint64_t element = 0;
    if (!item) return;
    if (value->rank > 0) sim_json_fail(json, item, "only a scalar input has one");
    value->default_text = sim_json_text(json, item);
    if (!tl_parse_scalar(value->default_text, dtype, &element))
        sim_json_fail(json, item, "\"%s\" is not a value of %s", value->default_text,
                      tl_dtype_name(dtype));
}

static tl_parameter read_parameter(Json *json, Program *program, const cJSON *item,
                                   int64_t *free_address) {
    static const char *const roles[] = {
        [TL_INPUT] = "input", [TL_REF] = "ref", [TL_RESULT] = "result"};
    JSON_KEYS(json, item, "name", "role", "dtype", "shape", "format", "default");
    int role = (int)JSON_CHOICE(json, sim_json_member(json, item, "role"), roles);
    if (role != TL_RESULT && program->value_count > 0 &&
        program->values[program->value_count - 1].role == TL_RESULT)
        sim_json_fail(json, item, "follows a result, but the results come last");

    Value *value = add_value(json, program, item, role);
    bool has_shape = sim_json_optional(item, "shape") != NULL;
    if (!has_shape && role == TL_REF) sim_json_fail(json, item, "a ref needs a shape");
    if (has_shape || role == TL_RESULT || sim_json_optional(item, "format"))
        read_tensor(json, item, value, program->chip, free_address);

    tl_parameter parameter = {
        .name = value->name, .role = (int16_t)role, .rank = (int16_t)(has_shape ? value->rank : 0)};
    const cJSON *dtype = sim_json_member(json, item, "dtype");
    const char *type_name = sim_json_text(json, dtype);
    if (!tl_dtype_from_name(type_name, &parameter.dtype))
        sim_json_fail(json, dtype, "\"%s\" is not a type such as f32, bf16 or i32", type_name);
    if (value->rank > 0 && value->format->holds == HOLDS_BITS &&
        value->format->bits != parameter.dtype.bits)
        sim_json_fail(json, dtype, "%s has %d bits, so %s cannot hold it", type_name,
                      parameter.dtype.bits, value->format->name);
    read_default(json, sim_json_optional(item, "default"), value, parameter.dtype);
    return parameter;
}

static void read_values(Json *json, Program *program, const cJSON *root) {
    const cJSON *parameters = sim_json_member(json, root, "parameters");
    const cJSON *scratch = sim_json_optional(root, "scratch");
    size_t count = sim_json_length(json, parameters, MAX_VALUES);
    size_t scratch_count = sim_json_length(json, scratch, MAX_VALUES);
    program->values = sim_json_alloc(json, count + scratch_count, sizeof *program->values);
    tl_parameter *described = sim_json_alloc(json, count, sizeof *described);
    program->signature.parameters = described;

    int64_t free_address = FIRST_DRAM_ADDRESS;
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, parameters) {
        described[program->signature.count++] = read_parameter(json, program, item, &free_address);
    }
    cJSON_ArrayForEach(item, scratch) {
        JSON_KEYS(json, item, "name", "shape", "format");
        read_tensor(json, item, add_value(json, program, item, TL_REF), program->chip,
                    &free_address);
    }
}

size_t sim_check_field(const char *text) {
    if (text[0] != '{') return 0;
    if (text[1] == '}') return 2;
    return (text[1] == 'u' || text[1] == 'f') && text[2] == '}' ? 3 : 0;
}

static CheckMessage read_message(Json *json, const cJSON *item) {
    JSON_KEYS(json, item, "location", "text");
    const cJSON *text = sim_json_member(json, item, "text");
    CheckMessage message = {sim_json_text(json, sim_json_member(json, item, "location")),
                            sim_json_text(json, text)};
    int fields = 0;
    for (const char *at = message.text; *at; at += at[0] == '{' && at[1] == '{' ? 2 : 1)
        fields += sim_check_field(at) > 0;
    if (fields > MAX_CHECK_VALUES)
        sim_json_fail(json, text, "has %d values, and a record holds %d", fields, MAX_CHECK_VALUES);
    return message;
}

static void read_checks(Json *json, Program *program, const cJSON *object) {
    if (!object) return;
    JSON_KEYS(json, object, "tensor", "messages");
    Checks *checks = &program->checks;
    const cJSON *name = sim_json_member(json, object, "tensor");
    checks->tensor = sim_find_value(program, sim_json_text(json, name));
    if (!checks->tensor || checks->tensor < program->values + program->signature.count ||
        strcmp(checks->tensor->format->name, "UInt32") != 0)
        sim_json_fail(json, name, "expected the name of a scratch tensor of UInt32");
    const cJSON *list = sim_json_member(json, object, "messages");
    checks->messages =
        sim_json_alloc(json, sim_json_length(json, list, MAX_MESSAGES), sizeof *checks->messages);
    for (const cJSON *item = list->child; item; item = item->next)
        checks->messages[checks->count++] = read_message(json, item);
}

static void read_program(Json *json, const cJSON *root, void *context) {
    Program *program = context;
    program->path = sim_json_print(json, "%s", program->path);

    /* First, because a newer version may have other keys. */
    const cJSON *version = sim_json_member(json, root, "version");
    int64_t number = sim_json_integer(json, version, 1, INT32_MAX);
    if (number > FORMAT_VERSION)
        sim_json_fail(json, version, "%" PRId64 " needs a newer tlc; this one reads version %d",
                      number, FORMAT_VERSION);
    JSON_KEYS(json, root, "version", "entry", "location", "chip", "metalium", "parameters",
              "scratch", "checks", "launches");

    const char *location = sim_json_text(json, sim_json_optional(root, "location"));
    program->signature.name = sim_json_text(json, sim_json_member(json, root, "entry"));
    program->signature.location = location ? location : program->path;
    program->chip = &chips[JSON_CHOICE(json, sim_json_member(json, root, "chip"), chips)];
    program->release =
        &releases[JSON_CHOICE(json, sim_json_member(json, root, "metalium"), releases)];
    read_values(json, program, root);
    read_checks(json, program, sim_json_optional(root, "checks"));

    const cJSON *launches = sim_json_member(json, root, "launches");
    size_t count = sim_json_length(json, launches, MAX_LAUNCHES);
    program->launches = sim_json_alloc(json, count, sizeof *program->launches);
    for (const cJSON *item = launches->child; item; item = item->next)
        sim_read_launch(json, program, item, &program->launches[program->launch_count++]);
}

int tl_tensix_open(const char *path, tl_tensix_program **program) {
    *program = calloc(1, sizeof **program);
    if (!*program) return tl_fail(TL_ERROR_MEMORY, "%s: error: out of memory", path);
    (*program)->path = path;
    int status = sim_json_read(path, &(*program)->pool, read_program, *program);
    if (status != TL_OK) {
        tl_tensix_close(*program);
        *program = NULL;
    }
    return status;
}

void tl_tensix_close(tl_tensix_program *program) {
    if (program) sim_pool_free(&program->pool);
    free(program);
}

const tl_signature *tl_tensix_signature(const tl_tensix_program *program) {
    return &program->signature;
}

const char *tl_tensix_default(const tl_tensix_program *program, int64_t parameter) {
    return program->values[parameter].default_text;
}

const int64_t *tl_tensix_shape(const tl_tensix_program *program, int64_t parameter) {
    return program->values[parameter].shape;
}
