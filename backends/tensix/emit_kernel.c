/* emit_kernel.c: one thread as C++, a statement at a time. */
#include "backends/tensix/calls.h"
#include "backends/tensix/emit.h"
#include "backends/tensix/spell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Context *cx;
    const Release *release;
    Speller speller;
    Text body;
    int depth;
    bool wants_gap;            /* an empty line before the next statement */
    const char *cited;         /* the last place that a comment named */
    size_t argument_count;     /* so far */
    const char *last_accessor; /* its compile-time arguments end where the next one's start */
    LIST(const char *) headers;
} Emitter;

static __attribute__((format(printf, 2, 3))) void line(Emitter *e, const char *format, ...) {
    text_format(&e->body, "%s%*s", e->wants_gap ? "\n" : "", 4 * e->depth, "");
    e->wants_gap = false;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&e->body, format, arguments);
    va_end(arguments);
    text_add(&e->body, "\n");
}

static void include(Emitter *e, const char *header) {
    const Release *release = e->release;
    const char *path = header ? arena_format(&e->cx->arena, "%s%s", release->compute_folder, header)
                              : release->compute_header;
    for (size_t i = 0; i < e->headers.count; i++)
        if (!strcmp(e->headers.items[i], path)) return;
    LIST_PUSH(&e->cx->arena, &e->headers, path);
}

static void include_for(Emitter *e, const char *name) {
    const Release *release = e->release;
    const char *starts[] = {release->start_unary, release->start_binary, release->start_matmul};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strcmp(name, starts[i])) include(e, release->start_headers[i]);
    const Choice *call = find_call(release, name);
    if (call) include(e, call->header);
}

static void emit_accessor(Emitter *e, const Node *tensor, size_t position) {
    const char *name = cpp_declare(&e->speller, tensor, "_dram");
    Element element = element_of(tensor);
    line(e, "// %s: %s [%s]", cpp_identifier(e->cx, tensor->text), element_name(element),
         spell_shape(e->cx, tensor));
    if (!e->release->has_accessors) {
        line(e, "const InterleavedAddrGenFast<true> %s = {", name);
        line(e,
             "    .bank_base_address = get_arg_val<uint32_t>(%zu), .page_size = %" PRId64
             ", .data_format = DataFormat::%s};",
             position, tile_bytes(element), format_name(element));
        return;
    }
    const char *first = e->last_accessor
                            ? arena_format(&e->cx->arena, "%s_args.next_compile_time_args_offset()",
                                           e->last_accessor)
                            : "0";
    line(e, "constexpr auto %s_args = TensorAccessorArgs<%s>();", name, first);
    line(e, "const auto %s = TensorAccessor(%s_args, get_arg_val<uint32_t>(%zu), %" PRId64 ");",
         name, name, position, tile_bytes(element));
    e->last_accessor = name;
}

static void emit_argument(Emitter *e, const Node *let) {
    Node *variable = let->args[0];
    Element element = element_of(variable);
    size_t position = e->argument_count++;
    if (is_tensor(variable))
        emit_accessor(e, variable, position);
    else if (!argument_source(let))
        line(e, "const int32_t %s = get_arg_val<int32_t>(%zu);",
             cpp_declare(&e->speller, variable, ""), position);
    else if (element_is_float(element))
        line(e, "const uint32_t %s = get_arg_val<uint32_t>(%zu);",
             cpp_declare(&e->speller, variable, "_bits"), position);
    else
        line(e, "const %s %s = get_arg_val<%s>(%zu);", element == TYPE_BOOL ? "bool" : "int64_t",
             cpp_declare(&e->speller, variable, "_value"),
             element_is_signed(element) ? "int32_t" : "uint32_t", position);
}

static void emit_let(Emitter *e, const Node *let) {
    Node *value = let->args[1];
    const char *text = cpp_expression(&e->speller, value);
    const char *name = cpp_declare(&e->speller, let->args[0], "");
    if (value->op == OP_INVOKE)
        line(e, "auto %s = %s;", name, text);
    else
        line(e, "const %s %s = %s;", integer_type(e->cx, value), name, text);
}

/* Whether a call does the program's work, as opposed to keeping the machine's books. */
static bool is_cited(const Emitter *e, const Node *call) {
    return find_call(e->release, call->text) || !strcmp(call->text, e->release->read_page) ||
           !strcmp(call->text, e->release->write_page) || calls_function(call, "tlc::");
}

static void emit_call(Emitter *e, const Node *call) {
    Text arguments = {.arena = &e->cx->arena};
    for (size_t i = 0; i < call->count; i++)
        text_format(&arguments, "%s%s", i ? ", " : "", cpp_expression(&e->speller, call->args[i]));
    include_for(e, call->text);
    const char *place = is_cited(e, call) ? citation(e->cx, call->loc) : NULL;
    if (place && (!e->cited || strcmp(place, e->cited) != 0)) {
        line(e, "%s(%s);  // %s", call->text, text_string(&arguments), place);
        e->cited = place;
    } else {
        line(e, "%s(%s);", call->text, text_string(&arguments));
    }
}

static void emit_block(Emitter *e, const Node *block);

static void emit_loop(Emitter *e, const Node *loop) {
    Node *index = ir_defined(loop->args[0]);
    if (loop->count != 2 || !is_integer_constant(range_step(index), 1)) {
        not_supported(e->cx, loop->loc, "a loop that does not just count");
        return;
    }
    size_t scope = e->speller.declared.count;
    const char *first = cpp_expression(&e->speller, range_first(index));
    const char *end = cpp_expression(&e->speller, range_end(index));
    const char *name = cpp_declare(&e->speller, index, "");
    line(e, "for (%s %s = %s; %s < %s; ++%s) {", integer_type(e->cx, range_end(index)), name, first,
         name, end, name);
    e->depth++;
    e->cited = NULL;
    emit_block(e, ir_last(loop));
    e->depth--;
    line(e, "}");
    close_scope(&e->speller, scope);
}

static bool ends_step(const Node *statement) {
    return calls_function(statement, "cb_push") || calls_function(statement, "cb_pop");
}

static void emit_block(Emitter *e, const Node *block) {
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        const Node *previous = i ? block->args[i - 1] : NULL;
        bool starts_step = statement->op == OP_FOR || calls_function(statement, "cb_wait") ||
                           calls_function(statement, "cb_reserve");
        if (previous && ((previous->op == OP_LET && statement->op != OP_LET) ||
                         previous->op == OP_FOR || (ends_step(previous) && starts_step)))
            e->wants_gap = true;
        switch (statement->op) {
        case OP_DO: emit_call(e, statement); break;
        case OP_FOR: emit_loop(e, statement); break;
        case OP_DST: break;
        case OP_LET:
            if (is_runtime_argument(statement) && e->depth == 1)
                emit_argument(e, statement);
            else
                emit_let(e, statement);
            break;
        default:
            not_supported(e->cx, statement->loc, "'%s' in a kernel",
                          op_info(statement->op)->spelling);
            break;
        }
    }
}

static void declare_buffers(Emitter *e, const Launch *launch, Node *thread) {
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const Node *let = launch->buffers.items[i];
        /* Named whether used or not, so that all three kernels agree. */
        const char *name = cpp_declare(&e->speller, let->args[0], "_cb");
        if (ir_mentions(e->cx, thread, let->args[0]))
            line(e, "constexpr uint32_t %s = %" PRId64 ";", name, let->args[1]->value.i);
    }
    e->wants_gap = true;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void emit_heading(Emitter *e, const HostProgram *program, const Launch *launch,
                         const Kernel *kernel, Text *out) {
    const char *place = citation(e->cx, launch->loc);
    text_format(out, "// The %s kernel of %s%s%s, for %s and Metalium %s. " GENERATED_MARK "\n",
                kernel->thread->text, cpp_identifier(e->cx, launch->name), place ? ", from " : "",
                place ? place : "", program->machine->chip->name, e->release->name);
    if (launch->cores > 1)
        text_format(out, "// Each of %" PRId64 " cores runs its own share of the work.\n",
                    launch->cores);
    text_add(out, "#include <stdint.h>\n\n");
    if (!is_thread(kernel->thread, "compute")) {
        text_format(out, "#include \"%s\"\n", e->release->mover_header);
        return;
    }
    /* The other headers rely on this one. */
    text_format(out, "#include \"%scommon.h\"\n", e->release->compute_folder);
    if (e->headers.count)
        qsort((void *)e->headers.items, e->headers.count, sizeof *e->headers.items,
              compare_strings);
    for (size_t i = 0; i < e->headers.count; i++)
        text_format(out, "#include \"%s\"\n", e->headers.items[i]);
}

void emit_kernel(Context *cx, const HostProgram *program, const Launch *launch,
                 const Kernel *kernel, Text *out, Support *support) {
    const Release *release = program->machine->release;
    Emitter e = {
        .cx = cx, .release = release, .speller.cx = cx, .body.arena = &cx->arena, .depth = 1};
    Nodes calls = ir_collect(cx, kernel->thread, OP_DO);
    bool uses_tiles = false;
    for (size_t i = 0; i < calls.count; i++) {
        const char *name = calls.items[i]->text;
        reserve_name(&e.speller, arena_copy(&cx->arena, name, strcspn(name, "<")));
        uses_tiles |= calls_function(calls.items[i], "tlc::");
    }
    declare_buffers(&e, launch, kernel->thread);
    emit_block(&e, kernel->thread->args[0]);

    emit_heading(&e, program, launch, kernel, out);
    if (e.speller.uses_integers) text_add(out, "#include \"tlc_integers.hpp\"\n");
    if (uses_tiles) text_add(out, "#include \"tlc_tiles.hpp\"\n");
    support->integers |= e.speller.uses_integers;
    support->tiles |= uses_tiles;
    bool is_compute = is_thread(kernel->thread, "compute");
    text_format(out, "\n%s%s%s", is_compute ? release->compute_opening : "void kernel_main() {\n",
                text_string(&e.body), is_compute ? release->compute_closing : "}\n");
}
