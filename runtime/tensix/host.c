/* host.c: moves a call's arguments between the host's row-major tensors and tiles in DRAM. */
#include "runtime/tensix/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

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
                     page / tensor->chip->banks * tile_bytes(value->format);
    return (Patch){tensor->banks + offset, (matrix * rows + row) * columns + column, columns,
                   at_most_a_tile(rows - row), at_most_a_tile(columns - column)};
}

static float to_device(double element, tl_format format) {
    if (format == TL_FORMAT_INT32) {
        uint32_t bits = 0;
        tl_element_set((tl_dtype){TL_INT, 32, 1}, &bits, 0, element);
        return float_of(bits);
    }
    if (isnan(element)) return NAN; /* whose payload cannot be the poison's */
    return format == TL_FORMAT_BF16 ? round_to_bf16((float)element) : (float)element;
}

static void upload_tensor(const Tensor *tensor, const void *data) {
    tl_format format = tensor->value->format;
    for (int64_t page = 0; page < tensor->value->pages; page++) {
        Patch patch = patch_at(tensor, page);
        Tile tile;
        memset(&tile, POISON_BYTE, sizeof tile);
        for (int64_t r = 0; r < patch.rows; r++)
            for (int64_t c = 0; c < patch.columns; c++)
                tile.at[r * TILE_SIDE + c] = to_device(
                    tl_element_get(tensor->dtype, data, patch.first + r * patch.stride + c),
                    format);
        sim_store_tile(patch.page, &tile, format);
    }
}

static void download_tensor(const Tensor *tensor, void *data) {
    bool integers = tensor->value->format == TL_FORMAT_INT32;
    for (int64_t page = 0; page < tensor->value->pages; page++) {
        Patch patch = patch_at(tensor, page);
        Tile tile;
        sim_load_tile(&tile, patch.page, tensor->value->format);
        for (int64_t r = 0; r < patch.rows; r++) {
            for (int64_t c = 0; c < patch.columns; c++) {
                float element = tile.at[r * TILE_SIDE + c];
                tl_element_set(tensor->dtype, data, patch.first + r * patch.stride + c,
                               integers ? (double)(int32_t)bits_of(element) : element);
            }
        }
    }
}

/* The host's index of a poisoned element, or -1. */
static int64_t find_poison(const Tensor *tensor) {
    if (tensor->value->format == TL_FORMAT_INT32) return -1;
    for (int64_t page = 0; page < tensor->value->pages; page++) {
        Patch patch = patch_at(tensor, page);
        Tile tile;
        sim_load_tile(&tile, patch.page, tensor->value->format);
        for (int64_t r = 0; r < patch.rows; r++)
            for (int64_t c = 0; c < patch.columns; c++)
                if (is_poison(tile.at[r * TILE_SIDE + c]))
                    return patch.first + r * patch.stride + c;
    }
    return -1;
}

/* Writes "[1, 2]" for a tensor's element. */
static void print_subscripts(char *text, size_t size, const Value *value, int64_t index) {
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
}

static int check_for_poison(const Call *call, const Tensor *tensor) {
    int64_t index = find_poison(tensor);
    if (index < 0) return TL_OK;
    char subscripts[TL_MAX_RANK * sizeof ", 2147483647"];
    print_subscripts(subscripts, sizeof subscripts, tensor->value, index);
    return tl_fail(TL_ERROR_DEVICE,
                   "%s: error: %s%s was never written, or depends on padding or on memory that "
                   "nothing wrote",
                   call->program->path, tensor->value->name, subscripts);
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
    double value = tl_element_get(dtype, tl_frame_data(frame, parameter), 0);
    if (dtype.code != TL_INT && dtype.code != TL_UINT && dtype.code != TL_BOOL) {
        call->bindings[parameter].word = bits_of(to_device(value, TL_FORMAT_FLOAT32));
        return TL_OK;
    }
    if (value < INT32_MIN || value > (dtype.code == TL_INT ? INT32_MAX : UINT32_MAX))
        return tl_fail(TL_ERROR_ARGUMENT,
                       "%s: error: '%s' is %.0f, which does not fit a runtime argument's 32 bits",
                       signature->location, signature->parameters[parameter].name, value);
    call->bindings[parameter].word = (uint32_t)(int64_t)value;
    return TL_OK;
}

static size_t dram_bytes(const Program *program, size_t index) {
    return (size_t)program->values[index].bank_bytes * program->chip->banks;
}

int sim_upload(Call *call, tl_frame *frame) {
    const Program *program = call->program;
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
        call->bindings[i].banks = memset(banks, POISON_BYTE, size);
        if (i >= program->signature.count || program->values[i].role == TL_RESULT) continue;
        Tensor tensor = tensor_at(call, i);
        upload_tensor(&tensor, tl_frame_data(frame, i));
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
        int status = check_for_poison(call, &tensor);
        if (status != TL_OK) return status;
        bool is_result = tensor.value->role == TL_RESULT;
        storage[i] =
            is_result ? tl_frame_result(frame, i, tensor.value->shape) : tl_frame_data(frame, i);
        if (is_result && !storage[i]) return TL_ERROR_ARGUMENT;
    }
    for (int32_t i = 0; i < program->signature.count; i++) {
        Tensor tensor = tensor_at(call, i);
        if (storage[i]) download_tensor(&tensor, storage[i]);
    }
    return TL_OK;
}

void sim_unbind(Call *call) {
    for (size_t i = 0; call->bindings && i < call->program->value_count; i++)
        if (call->bindings[i].banks) munmap(call->bindings[i].banks, dram_bytes(call->program, i));
}
