/* host.c: moves a call's arguments between the host's row-major tensors and tiles in DRAM. */
#include "runtime/tensix/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/tensix/numbers.h"

/* A parameter on both sides. */
typedef struct {
    const Chip *chip;
    const Value *value;
    tl_dtype dtype;
    uint8_t *banks;
} Tensor;

/* The real elements of one page. */
typedef struct {
    uint8_t *page;
    int64_t first; /* its corner's index on the host */
    int64_t stride;
    int64_t rows, columns;
} Patch;

int sim_out_of_memory(const Call *call) {
    return tl_fail(TL_ERROR_MEMORY, "%s: error: the simulator is out of memory",
                   call->program->path);
}

static Tensor tensor_at(const Call *call, int32_t parameter) {
    const Program *program = call->program;
    return (Tensor){program->chip, &program->values[parameter],
                    program->signature.parameters[parameter].dtype,
                    call->bindings[parameter].banks};
}

static int64_t at_most_a_tile(int64_t size) { return size < TILE_SIDE ? size : TILE_SIDE; }

static Patch patch_at(const Tensor *tensor, int64_t page) {
    const Value *value = tensor->value;
    int64_t columns = value->shape[value->rank - 1];
    int64_t rows = value->rank > 1 ? value->shape[value->rank - 2] : 1;
    int64_t column = page % tiles_along(columns) * TILE_SIDE;
    int64_t row = page / tiles_along(columns) % tiles_along(rows) * TILE_SIDE;
    int64_t matrix = page / tiles_along(columns) / tiles_along(rows);
    int64_t offset = page % tensor->chip->banks * value->bank_bytes +
                     page / tensor->chip->banks * value->format->tile_bytes;
    return (Patch){tensor->banks + offset, (matrix * rows + row) * columns + column, columns,
                   at_most_a_tile(rows - row), at_most_a_tile(columns - column)};
}

static tl_dtype integer_type(const Format *format) {
    return (tl_dtype){format->code == TL_FORMAT_INT32 ? TL_INT : TL_UINT, (uint8_t)format->bits, 1};
}

static float to_float(double element) {
    return isnan(element) ? NAN : (float)element; /* a NaN's payload cannot be the poison's */
}

/* Visits the real elements of a patch: `host` is each one's index on the host, and `at` in a tile.
 */
#define EACH_ELEMENT(patch)                                                             \
    for (int64_t row = 0; row < (patch).rows; row++)                                    \
        for (int64_t host = (patch).first + row * (patch).stride, at = row * TILE_SIDE; \
             at < row * TILE_SIDE + (patch).columns; host++, at++)

static void upload_floats(const Tensor *tensor, Patch patch, const void *data) {
    const Format *format = tensor->value->format;
    Tile tile;
    memset(&tile, POISON_BYTE, sizeof tile);
    EACH_ELEMENT(patch) {
        float element = to_float(tl_element_get(tensor->dtype, data, host));
        tile.at[at] = format->code == TL_FORMAT_BF16 ? round_to_bf16(element) : element;
    }
    sim_store_tile(patch.page, &tile, format, false);
}

/* Returns the host's index of an integer that does not fit, or -1. */
static int64_t upload_integers(const Tensor *tensor, Patch patch, const void *data) {
    tl_dtype type = integer_type(tensor->value->format);
    size_t size = type.bits / 8;
    EACH_ELEMENT(patch) {
        size_t place = sim_place_in_page((size_t)at);
        if (tensor->value->format->holds == HOLDS_BITS) {
            memcpy(patch.page + place * size, (const uint8_t *)data + (size_t)host * size, size);
            continue;
        }
        double element = tl_element_get(tensor->dtype, data, host);
        tl_element_set(type, patch.page, (int64_t)place, element);
        if (is_integer(tensor->dtype) &&
            tl_element_get(type, patch.page, (int64_t)place) != element)
            return host;
    }
    return -1;
}

static bool holds_floats(const Tensor *tensor) {
    const Format *format = tensor->value->format;
    return format->holds == HOLDS_FLOATS || format->holds == HOLDS_BLOCKS;
}

static void download_patch(const Tensor *tensor, Patch patch, void *data) {
    const Format *format = tensor->value->format;
    if (holds_floats(tensor)) {
        Tile tile;
        sim_load_tile(&tile, patch.page, format);
        EACH_ELEMENT(patch) tl_element_set(tensor->dtype, data, host, tile.at[at]);
        return;
    }
    size_t size = format->bits / 8;
    EACH_ELEMENT(patch) {
        size_t place = sim_place_in_page((size_t)at);
        if (format->holds == HOLDS_BITS)
            memcpy((uint8_t *)data + (size_t)host * size, patch.page + place * size, size);
        else
            tl_element_set(tensor->dtype, data, host,
                           tl_element_get(integer_type(format), patch.page, (int64_t)place));
    }
}

/* Integers bear no mark, but for a raw bool. */
int64_t sim_find_poison(const Call *call, int32_t parameter, int64_t page, bool written) {
    Tensor tensor = tensor_at(call, parameter);
    Patch patch = patch_at(&tensor, page);
    if (!written) return patch.first;
    if (holds_floats(&tensor)) {
        Tile tile;
        sim_load_tile(&tile, patch.page, tensor.value->format);
        EACH_ELEMENT(patch) {
            if (is_poison(tile.at[at])) return host;
        }
    } else if (tensor.dtype.code == TL_BOOL && tensor.value->format->holds == HOLDS_BITS) {
        EACH_ELEMENT(patch) {
            if (patch.page[sim_place_in_page((size_t)at)] == POISON_BYTE) return host;
        }
    }
    return -1;
}

Subscripts sim_subscripts(const Value *value, int64_t index) {
    Subscripts result;
    char *text = result.text;
    size_t size = sizeof result.text;
    int64_t subscripts[TL_MAX_RANK];
    for (int axis = value->rank - 1; axis >= 0; axis--) {
        subscripts[axis] = index % value->shape[axis];
        index /= value->shape[axis];
    }
    size_t length = 0;
    for (int axis = 0; axis < value->rank; axis++)
        length += (size_t)snprintf(text + length, size - length, "%s%" PRId64, axis ? ", " : "[",
                                   subscripts[axis]);
    snprintf(text + length, size - length, "]");
    return result;
}

static int upload_tensor(const Call *call, const Tensor *tensor, const void *data) {
    for (int64_t page = 0; page < tensor->value->pages; page++) {
        if (holds_floats(tensor)) {
            upload_floats(tensor, patch_at(tensor, page), data);
            continue;
        }
        int64_t misfit = upload_integers(tensor, patch_at(tensor, page), data);
        if (misfit < 0) continue;
        return tl_fail(TL_ERROR_ARGUMENT, "%s: error: %s%s is %.0f, which does not fit %s",
                       call->program->signature.location, tensor->value->name,
                       sim_subscripts(tensor->value, misfit).text,
                       tl_element_get(tensor->dtype, data, misfit), tensor->value->format->name);
    }
    return TL_OK;
}

static int check_shape(const Program *program, tl_frame *frame, int32_t parameter) {
    const Value *value = &program->values[parameter];
    for (int axis = 0; axis < value->rank; axis++) {
        int64_t extent = tl_frame_extent(frame, parameter, axis);
        if (extent != value->shape[axis])
            return tl_fail(TL_ERROR_ARGUMENT,
                           "%s: error: axis %d of '%s' has size %" PRId64
                           ", but the program was compiled for %" PRId64,
                           program->signature.location, axis, value->name, extent,
                           value->shape[axis]);
    }
    return TL_OK;
}

static int bind_scalar(Call *call, tl_frame *frame, int32_t parameter) {
    const tl_signature *signature = &call->program->signature;
    tl_dtype dtype = signature->parameters[parameter].dtype;
    const void *data = tl_frame_data(frame, parameter);
    double value = tl_element_get(dtype, data, 0);
    if (!is_integer(dtype)) {
        call->bindings[parameter].bits = bits_of(to_float(value));
        return TL_OK;
    }
    if (call->program->values[parameter].as_one_word &&
        (value < INT32_MIN || value > (dtype.code == TL_INT ? INT32_MAX : UINT32_MAX)))
        return tl_fail(TL_ERROR_ARGUMENT,
                       "%s: error: '%s' is %.0f, which does not fit a runtime argument's 32 bits",
                       signature->location, signature->parameters[parameter].name, value);
    if (dtype.bits == 64)
        memcpy(&call->bindings[parameter].bits, data, sizeof(uint64_t));
    else
        call->bindings[parameter].bits = (uint64_t)(int64_t)value;
    return TL_OK;
}

static size_t dram_bytes(const Program *program, size_t index) {
    return (size_t)program->values[index].bank_bytes * program->chip->banks;
}

/* Every byte is touched, so the system would end the process rather than refuse them. */
static int check_room(const Program *program) {
    double needed = 0;
    for (size_t i = 0; i < program->value_count; i++) needed += (double)dram_bytes(program, i);
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed <= memory) return TL_OK;
    return tl_fail(TL_ERROR_MEMORY,
                   "%s: error: the tensors take %.1f GiB in whole tiles, and this machine has %.1f",
                   program->signature.location, needed / 0x1p30, memory / 0x1p30);
}

int sim_upload(Call *call, tl_frame *frame) {
    const Program *program = call->program;
    if (check_room(program) != TL_OK) return TL_ERROR_MEMORY;
    call->bindings = sim_pool_alloc(&call->pool, program->value_count, sizeof *call->bindings);
    if (!call->bindings) return sim_out_of_memory(call);
    for (int32_t i = 0; i < program->signature.count && program->values[i].role != TL_RESULT; i++) {
        int status =
            program->values[i].rank ? check_shape(program, frame, i) : bind_scalar(call, frame, i);
        if (status != TL_OK) return status;
    }
    for (int32_t i = 0; (size_t)i < program->value_count; i++) {
        size_t size = dram_bytes(program, (size_t)i);
        if (size == 0) continue;
        void *banks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (banks == MAP_FAILED) return sim_out_of_memory(call);
        call->bindings[i].banks =
            memset(banks, &program->values[i] == program->checks.tensor ? 0 : POISON_BYTE, size);
        if (i >= program->signature.count || program->values[i].role == TL_RESULT) continue;
        Tensor tensor = tensor_at(call, i);
        int status = upload_tensor(call, &tensor, tl_frame_data(frame, i));
        if (status != TL_OK) return status;
    }
    return TL_OK;
}

int sim_download(Call *call, tl_frame *frame) {
    const Program *program = call->program;
    /* Whatever can fail comes first, so that a failed call changes no argument. */
    void **storage = (void **)sim_pool_alloc(&call->pool, program->value_count, sizeof *storage);
    if (!storage) return sim_out_of_memory(call);
    for (int32_t i = 0; i < program->signature.count; i++) {
        Tensor tensor = tensor_at(call, i);
        if (tensor.value->role == TL_INPUT) continue;
        bool is_result = tensor.value->role == TL_RESULT;
        storage[i] =
            is_result ? tl_frame_result(frame, i, tensor.value->shape) : tl_frame_data(frame, i);
        if (is_result && !storage[i]) return TL_ERROR_ARGUMENT;
    }
    for (int32_t i = 0; i < program->signature.count; i++) {
        Tensor tensor = tensor_at(call, i);
        for (int64_t page = 0; storage[i] && page < tensor.value->pages; page++)
            download_patch(&tensor, patch_at(&tensor, page), storage[i]);
    }
    return TL_OK;
}

void sim_unbind(Call *call) {
    for (size_t i = 0; call->bindings && i < call->program->value_count; i++)
        if (call->bindings[i].banks) munmap(call->bindings[i].banks, dram_bytes(call->program, i));
}
