#include "compiler/ir/foreign.h"

#include "runtime/host.h"

#include <dlfcn.h>
#include <ffi.h>
#include <stdlib.h>

typedef struct {
    uint64_t scalar; /* room for one of any type */
    void *pointer;
    tl_tensor tensor;
} Argument;

void *foreign_address(const Context *cx, const char *symbol) {
    void *address = names_get(&cx->linked, symbol);
    return address ? address : dlsym(RTLD_DEFAULT, symbol);
}

static ffi_type *foreign_type(Element element) {
    static ffi_type *const types[TYPE_COUNT] = {
        [TYPE_BOOL] = &ffi_type_uint8, [TYPE_I8] = &ffi_type_sint8,
        [TYPE_I16] = &ffi_type_sint16, [TYPE_I32] = &ffi_type_sint32,
        [TYPE_I64] = &ffi_type_sint64, [TYPE_U8] = &ffi_type_uint8,
        [TYPE_U16] = &ffi_type_uint16, [TYPE_U32] = &ffi_type_uint32,
        [TYPE_U64] = &ffi_type_uint64, [TYPE_F32] = &ffi_type_float,
        [TYPE_F64] = &ffi_type_double, [TYPE_STRING] = &ffi_type_pointer,
    };
    return types[element];
}

/* Other variables may share a carried tensor's array, so the function writes to a copy. */
static void make_private(Machine *m, Slot *slot) {
    Array *copy = machine_allocated(m, array_copy(slot->array));
    array_release(slot->array);
    slot->array = copy;
}

static void describe_tensor(Machine *m, const Node *call, const Node *variable, tl_tensor *tensor) {
    Slot *slot = &m->slots[variable->id];
    if (call_carries(call, variable)) make_private(m, slot);
    Array *array = slot->array;
    if (m->failed || !machine_allocated(m, array_data(array) ? array : NULL)) return;
    *tensor = (tl_tensor){.data = array->data,
                          .device = {TL_CPU, 0},
                          .ndim = (int32_t)array->shape.rank,
                          .dtype = element_dtype(array->element),
                          .shape = array->shape.sizes};
}

/* Gives where libffi finds the argument, which has the type that *type is left with. */
static void *prepare(Machine *m, const Node *call, Node *value, Argument *argument,
                     ffi_type **type) {
    *type = &ffi_type_pointer;
    if (is_tensor(value)) {
        if (value->op != OP_VAR) machine_fail(m, "a call takes its tensors as variables");
        if (!m->failed) describe_tensor(m, call, value, &argument->tensor);
        argument->pointer = &argument->tensor;
        return (void *)&argument->pointer;
    }
    scalar_store(element_of(value), &argument->scalar, 0, evaluate(m, value, 0));
    argument->pointer = &argument->scalar;
    if (call_carries(call, value)) return (void *)&argument->pointer;
    *type = foreign_type(element_of(value));
    return &argument->scalar;
}

static void call_with(Machine *m, const Node *call, Argument *arguments, ffi_type **types,
                      void **values) {
    size_t first = ir_run_length(call, 0, OP_CARRY);
    size_t count = call->count - first;
    for (size_t i = 0; i < count; i++)
        values[i] = prepare(m, call, call->args[first + i], &arguments[i], &types[i]);
    const Node *returned = call_returned(call);
    void *address = foreign_address(m->cx, call->text);
    ffi_cif interface;
    if (!address || ffi_prep_cif(&interface, FFI_DEFAULT_ABI, (unsigned)count,
                                 returned ? foreign_type(element_of(returned)) : &ffi_type_void,
                                 types) != FFI_OK)
        machine_fail(m, "cannot call the C function '%s'", call->text);
    if (m->failed) return;

    uint64_t result = 0;
    ffi_call(&interface, FFI_FN(address), &result, values);
    if (tl_host_take_failure()) machine_fail(m, "%s", tl_last_error());
    if (returned) m->slots[returned->id].scalar = scalar_load(element_of(returned), &result, 0);
    for (size_t i = 0; i < count; i++) {
        const Node *value = call->args[first + i];
        if (!is_tensor(value) && call_carries(call, value))
            m->slots[value->id].scalar = scalar_load(element_of(value), &arguments[i].scalar, 0);
    }
}

void foreign_call(Machine *m, const Node *call) {
    Argument *arguments = calloc(call->count + 1, sizeof *arguments);
    ffi_type **types = (ffi_type **)calloc(call->count + 1, sizeof(ffi_type *));
    void **values = (void **)calloc(call->count + 1, sizeof(void *));
    if (arguments && types && values)
        call_with(m, call, arguments, types, values);
    else
        machine_fail(m, "out of memory");
    free(arguments);
    free((void *)types);
    free((void *)values);
    m->epoch++;
}
