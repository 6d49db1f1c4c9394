/* kernel.c: one thread as a file of C++: its headers, buffers and arguments. */
#include "backends/tensix/calls/calls.h"
#include "backends/tensix/emit/emitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void emit_accessor(Emitter *e, const Node *tensor, size_t position) {
    const char *name = cpp_declare(&e->speller, tensor, "_dram");
    Element element = element_of(tensor);
    cpp_line(e, "// %s: %s [%s]", cpp_identifier(e->cx, tensor->text), element_name(element),
             spell_shape(e->cx, tensor));
    if (!e->release->has_accessors) {
        bool is_fast = has_fast_pages(element);
        cpp_line(e, "const InterleavedAddrGen%s<true> %s = {", is_fast ? "Fast" : "", name);
        cpp_line(e,
                 "    .bank_base_address = get_arg_val<uint32_t>(%zu), .page_size = %" PRId64
                 "%s%s};",
                 position, tile_bytes(element), is_fast ? ", .data_format = DataFormat::" : "",
                 is_fast ? format_name(element) : "");
        return;
    }
    const char *first = e->last_accessor
                            ? arena_format(&e->cx->arena, "%s_args.next_compile_time_args_offset()",
                                           e->last_accessor)
                            : "0";
    reserve_name(&e->speller, arena_format(&e->cx->arena, "%s_args", name));
    cpp_line(e, "constexpr auto %s_args = TensorAccessorArgs<%s>();", name, first);
    cpp_line(e, "const auto %s = TensorAccessor(%s_args, get_arg_val<uint32_t>(%zu), %" PRId64 ");",
             name, name, position, tile_bytes(element));
    e->last_accessor = name;
}

void emit_argument(Emitter *e, const Node *let) {
    Node *variable = let->args[0];
    size_t position = e->word_count;
    e->word_count += argument_words(let);
    if (is_tensor(variable)) {
        emit_accessor(e, variable, position);
        return;
    }
    const char *name = cpp_declare(&e->speller, variable, "");
    const char *type = scalar_type(e->cx, variable);
    Element element = element_of(variable);
    const char *word = element_is_float(element)    ? "float"
                       : element_is_signed(element) ? "int32_t"
                                                    : "uint32_t";
    if (argument_words(let) == 1)
        cpp_line(e, "const %s %s = get_arg_val<%s>(%zu);", type, name, word, position);
    else
        cpp_line(e,
                 "const %s %s = get_arg_val<uint32_t>(%zu) | uint64_t(get_arg_val<uint32_t>(%zu)) "
                 "<< 32;",
                 type, name, position, position + 1);
}

/* Each is named whether it is used or not, so that all three kernels agree. */
static void declare_shared(Emitter *e, const Launch *launch, Node *thread) {
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const Node *let = launch->buffers.items[i];
        const char *name = cpp_declare(&e->speller, let->args[0], "_cb");
        if (ir_mentions(e->cx, thread, let->args[0]))
            cpp_line(e, "constexpr uint32_t %s = %" PRId64 ";", name, let->args[1]->value.i);
    }
    for (size_t i = 0; i < launch->semaphores.count; i++) {
        const Node *semaphore = launch->semaphores.items[i]->args[0];
        const char *name = cpp_declare(&e->speller, semaphore, "_sem");
        if (ir_mentions(e->cx, thread, semaphore))
            cpp_line(e, "const uint32_t %s = get_semaphore(%zu);", name, i);
    }
    e->wants_gap = e->body.length > 0;
}

/* Headers. */

/* A call takes about 100 bytes of code, but one of the vector unit up to a kilobyte. */
enum { MOST_INLINED_CALLS = 500, MOST_INLINED_VECTOR_CALLS = 48 };

typedef struct {
    Emitter *e;
    LIST(const char *) headers; /* Metalium's, for compute */
    Support support;
    size_t calls, vector_calls;
    bool is_compute, prints;
} Needs;

static void include(Needs *needs, const char *header) {
    const Release *release = needs->e->release;
    Arena *arena = &needs->e->cx->arena;
    const char *path = header ? arena_format(arena, "%s%s", release->compute_folder, header)
                              : release->compute_header;
    for (size_t i = 0; i < needs->headers.count; i++)
        if (!strcmp(needs->headers.items[i], path)) return;
    LIST_PUSH(arena, &needs->headers, path);
}

static Support support_for(const char *name) {
    static const struct {
        const char *names;
        Support support;
    } homes[] = {
        {" word on_core on_cores post send ", SUPPORT_CORES},
        {" Report all_is_well ", SUPPORT_CHECKS},
        {" tensor block as_source load fetch Cache ", SUPPORT_BLOCKS},
    };
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (strstr(homes[i].names, name)) return homes[i].support;
    return SUPPORT_COPIES;
}

static bool note_need(void *state, Node *node) {
    Needs *needs = state;
    const Release *release = needs->e->release;
    Arena *arena = &needs->e->cx->arena;
    needs->prints |= node->op == OP_PRINT;
    if (node->op != OP_DO && node->op != OP_INVOKE) return true;
    const char *name = arena_copy(arena, node->text, strcspn(node->text, "<"));
    reserve_name(&needs->e->speller, name);
    needs->calls++;
    if (!strncmp(name, "tlc::", strlen("tlc::"))) {
        needs->support |= needs->is_compute
                              ? SUPPORT_COMPUTE
                              : support_for(arena_format(arena, " %s ", name + strlen("tlc::")));
        return true;
    }
    const char *starts[] = {release->start_unary, release->start_binary, release->start_matmul};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strcmp(node->text, starts[i])) include(needs, release->start_headers[i]);
    const Choice *call = find_call(release, node->text);
    if (call) include(needs, call->header);
    needs->vector_calls += call && call->unit == UNIT_SFPU;
    return true;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void emit_compute_includes(const Needs *needs, Text *out) {
    const Release *release = needs->e->release;
    for (size_t i = 0; i < needs->headers.count; i++) {
        if (release->id == RELEASE_0_81 && strstr(needs->headers.items[i], "/erf_erfc.h"))
            text_add(out, "// Without this, erf is only as precise as a bf16.\n"
                          "#define INP_FLOAT32 1\n\n");
        if (release->id == RELEASE_0_59 && strstr(needs->headers.items[i], "/reduce.h"))
            text_add(out, "// Only defaults, which reduce.h must have.\n"
                          "#define REDUCE_OP PoolType::MAX\n"
                          "#define REDUCE_DIM ReduceDim::REDUCE_ROW\n\n");
    }
    /* The other headers rely on this one. */
    text_format(out, "#include \"%scommon.h\"\n", release->compute_folder);
    if (needs->headers.count)
        qsort((void *)needs->headers.items, needs->headers.count, sizeof *needs->headers.items,
              compare_strings);
    for (size_t i = 0; i < needs->headers.count; i++)
        text_format(out, "#include \"%s\"\n", needs->headers.items[i]);
}

static void emit_heading(const Needs *needs, const Launch *launch, const Kernel *kernel,
                         Text *out) {
    const Emitter *e = needs->e;
    const char *place = citation(e->cx, launch->loc);
    text_format(out, "// The %s kernel of %s%s%s, for %s and Metalium %s. " GENERATED_MARK "\n",
                kernel->thread->text, cpp_identifier(e->cx, launch->name), place ? ", from " : "",
                place ? place : "", e->program->machine->chip->name, e->release->name);
    if (launch->cores > 1)
        text_format(out, "// Each of %" PRId64 " cores runs its own share of the work.\n",
                    launch->cores);
    text_add(out, "#include <stdint.h>\n\n");
    if (needs->is_compute)
        emit_compute_includes(needs, out);
    else
        text_format(out, "#include \"%s\"\n", e->release->mover_header);
    if (needs->prints) text_format(out, "#include \"%s\"\n", e->release->print_header);
    for (const SupportHeader *header = support_headers; header->file; header++)
        if ((needs->support & header->id) && !(needs->support & header->includers))
            text_format(out, "#include \"%s\"\n", header->file);
}

void emit_kernel(Context *cx, HostProgram *program, const Launch *launch, const Kernel *kernel,
                 Text *out, Support *support) {
    const Release *release = program->machine->release;
    Emitter e = {.cx = cx, .program = program, .release = release, .depth = 1};
    e.speller.cx = cx;
    e.body.arena = &cx->arena;
    bool is_compute = is_thread(kernel->thread, "compute");
    Needs needs = {.e = &e, .is_compute = is_compute};
    ir_walk(cx, kernel->thread, note_need, &needs);
    if (is_compute && needs.calls > MOST_CALLS)
        diag_warning(&cx->diagnostics, launch->loc,
                     "the compute kernel has %zu calls, and a core holds the code of about %d: "
                     "Metalium may refuse it",
                     needs.calls, MOST_CALLS);
    e.shares_code = is_compute && (needs.calls > MOST_INLINED_CALLS ||
                                   needs.vector_calls > MOST_INLINED_VECTOR_CALLS);
    if (e.shares_code) needs.support |= SUPPORT_SHARED;
    declare_shared(&e, launch, kernel->thread);
    emit_block(&e, kernel->thread->args[0], NULL);

    if (e.speller.uses_scalars) needs.support |= SUPPORT_SCALARS;
    *support |= needs.support;
    emit_heading(&needs, launch, kernel, out);
    text_format(out, "\n%s%s%s", is_compute ? release->compute_opening : "void kernel_main() {\n",
                text_string(&e.body), is_compute ? release->compute_closing : "}\n");
}
