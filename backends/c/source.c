/* source.c: a module as one C file. Each function is a tl_signature, a body for tl_call, and an
 * exported wrapper. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"
#include "compiler/ir/function.h"
#include "runtime/cpu.h"

#include <string.h>

static const char *declare_part(Emitter *e, const char *part) {
    return names_declare_global(&e->names, FORMAT(e, "%s_%s", e->name, part));
}

static const char *define_signature(Emitter *e, const tl_signature *signature, int max_threads) {
    static const char *const roles[] = {
        [TL_INPUT] = "TL_INPUT", [TL_REF] = "TL_REF", [TL_RESULT] = "TL_RESULT"};
    Arena *arena = &e->cx->arena;
    const char *parameters = signature->count ? declare_part(e, "parameters") : "NULL";
    if (signature->count)
        text_format(&e->code, "\nstatic const tl_parameter %s[] = {\n", parameters);
    for (int i = 0; i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        text_format(&e->code, "    {%s, %s, %s, %d},\n", c_string_literal(arena, parameter->name),
                    dtype_initializer(e, parameter->dtype), roles[parameter->role],
                    parameter->rank);
    }
    if (signature->count) text_add(&e->code, "};\n");

    const char *name = declare_part(e, "signature");
    text_format(&e->code,
                "\nstatic const tl_signature %s = {\n    .name = %s,\n    .location = %s,\n"
                "    .parameters = %s,\n    .count = %d,\n    .max_threads = %d,\n};\n",
                name, c_string_literal(arena, signature->name),
                c_string_literal(arena, signature->location), parameters, signature->count,
                max_threads);
    return name;
}

static void fetch_parameter(Emitter *e, const Node *parameter, int position) {
    const Node *variable = parameter->args[0];
    Element element = element_of(variable);
    const char *value = FORMAT(e, "tl_frame_data(%s, %d)", need(e, e->routine.frame), position);
    const char *type =
        FORMAT(e, "%s%s *", parameter->op == OP_REF ? "" : "const ", stored_type(element));
    if (!is_tensor(variable)) {
        value = FORMAT(e, "*(%s)%s", type, value);
        type = spell_type(e, variable);
    }
    Symbol *symbol = new_symbol(e, variable->text, type);
    emit_definition(e, symbol, value, 0);
    bind_symbol(e, variable, symbol);
    map_add(e->cx, &e->positions, variable, position);
}

static const char *define_body(Emitter *e, Node *function) {
    FunctionParts parts = function_parts(e->cx, function);
    const char *name = declare_part(e, "body");
    size_t scope = names_open_scope(&e->names);
    e->routine = (Routine){.depth = 1, .frame = new_symbol(e, "frame", NULL)};
    e->positions = (NodeMap){0};
    e->first_result = parts.parameters.count;
    emit_discard(e, e->routine.frame);
    for (size_t i = 0; i < parts.parameters.count; i++)
        fetch_parameter(e, parts.parameters.items[i], (int)i);
    emit_statement(e, function_prologue(e->cx, function));
    emit_statement(e, parts.body);
    begin_statement(e, (Loc){0});
    emit_line(e, "return TL_OK;");
    text_format(&e->code, "\nstatic int %s(tl_frame *%s) {\n%s}\n", name, e->routine.frame->name,
                finish_routine(e));
    names_close_scope(&e->names, scope);
    return name;
}

/* What tl_call takes for one of the wrapper's arguments. */
static const char *argument_address(Emitter *e, const tl_parameter *parameter, const char *name) {
    switch (c_passing(parameter)) {
    case PASS_VALUE: return FORMAT(e, "&%s", name);
    case PASS_AS_FLOAT: {
        const char *bits = names_declare(&e->names, FORMAT(e, "%s_bits", name));
        text_format(&e->code, "    %s %s;\n    tl_element_set((tl_dtype)%s, &%s, 0, %s);\n",
                    c_scalar_type(c_element(parameter)), bits,
                    dtype_initializer(e, parameter->dtype), bits, name);
        return FORMAT(e, "&%s", bits);
    }
    case PASS_POINTER: break;
    }
    return parameter->role == TL_INPUT ? FORMAT(e, "(void *)%s", name) : name;
}

/* Opens the wrapper, and gives the arguments for tl_call. */
static const char *begin_wrapper(Emitter *e, Node *function, const tl_signature *signature,
                                 const Exports *exports) {
    text_format(&e->code, "\n/* %s */\nTL_ON_ANY_CPU\n", c_source_signature(e->cx, function));
    const char **parameters = NULL;
    c_add_line(&e->code, 0,
               FORMAT(e, "%s {", c_prototype(e->cx, function, exports, &e->names, &parameters)));
    if (exports->packed) return "arguments";
    if (!signature->count) return "NULL";

    Text addresses = {.arena = &e->cx->arena};
    for (int i = 0; i < signature->count; i++)
        text_format(&addresses, "%s%s", i ? ", " : "",
                    argument_address(e, &signature->parameters[i], parameters[i]));
    const char *arguments = names_declare(&e->names, "arguments");
    c_add_line(&e->code, 1,
               FORMAT(e, "void *const %s[] = {%s};", arguments, text_string(&addresses)));
    return arguments;
}

/* `bodies` has this function's body in each variant. */
static void define_wrapper(Emitter *e, Node *function, const CpuVariant *variants,
                           const char *const *bodies, size_t count, const Exports *exports) {
    e->name = function->text;
    tl_signature signature = function_signature(e->cx, function);
    const char *description = define_signature(e, &signature, exports->max_threads);
    const char *table = declare_part(e, "variants");
    text_format(&e->code, "\nstatic const tl_variant %s[] = {\n", table);
    for (size_t i = 0; i < count; i++) {
        const CpuVariant *variant = &variants[i];
        if (variant->name)
            text_format(&e->code, "    {%s, %s(%#x) | TL_ALLOWED_FEATURES, \"%s\"},\n", bodies[i],
                        variant->machine.family == CPU_AARCH64 ? "TL_ON_ARM" : "TL_ON_X86",
                        (unsigned)variant->machine.features, variant->name);
        else
            text_format(&e->code, "    {%s, TL_ALLOWED_FEATURES, \"the C compiler's target\"},\n",
                        bodies[i]);
    }
    text_add(&e->code, "};\n");
    size_t scope = names_open_scope(&e->names);
    const char *arguments = begin_wrapper(e, function, &signature, exports);
    c_add_line(&e->code, 1,
               FORMAT(e, "return tl_call_variant(&%s, %s, %zu, %s);", description, table, count,
                      arguments));
    text_add(&e->code, "}\n");
    names_close_scope(&e->names, scope);
}

typedef enum { SCALAR_HELPERS, NATIVE_HELPERS, PORTABLE_HELPERS, COMMON_HELPERS } Section;

static bool belongs_in(const Helper *helper, Section section) {
    if (helper->is_scalar) return section == SCALAR_HELPERS;
    if (helper->native == helper->portable) return section == COMMON_HELPERS;
    return section == NATIVE_HELPERS || section == PORTABLE_HELPERS;
}

/* The one-line definitions, which are types and macros, come first and together. */
static const char *helpers_in(Emitter *e, size_t first, size_t end, Section section) {
    Text lines = {.arena = &e->cx->arena};
    Text paragraphs = {.arena = &e->cx->arena};
    for (size_t i = first; i < end; i++) {
        const Helper *helper = &e->helpers.items[i];
        if (!helper->symbol->used || !belongs_in(helper, section)) continue;
        const char *code = section == PORTABLE_HELPERS ? helper->portable : helper->native;
        if (strchr(code, '\n')[1])
            text_format(&paragraphs, "\n%s", code);
        else
            text_add(&lines, code);
    }
    return FORMAT(e, "%s%s%s", lines.length ? "\n" : "", text_string(&lines),
                  text_string(&paragraphs));
}

static const char preamble[] =
    "/* " GENERATED_MARK " Link with `pkg-config --libs tl`. */\n"
    "#include <math.h>\n"
    "#include <string.h>\n"
    "#include <tl_kernel.h>\n"
    "\n"
    "/* Products are fused with sums only where this file says so. */\n"
    "#if defined(__clang__) || !defined(__GNUC__)\n"
    "#pragma STDC FP_CONTRACT OFF\n"
    "#elif !defined(__STRICT_ANSI__)\n"
    "#pragma GCC optimize(\"fp-contract=off\")\n"
    "#endif\n"
    "\n"
    "/* A kernel may make a comparison that cannot fail; its vectors never leave this file. */\n"
    "#ifdef __GNUC__\n"
    "#pragma GCC diagnostic ignored \"-Wtautological-compare\"\n"
    "#pragma GCC diagnostic ignored \"-Wtype-limits\"\n"
    "#pragma GCC diagnostic ignored \"-Wpsabi\"\n"
    "#endif\n";

static const char inline_macro[] =
    "\n"
    "#if defined(__GNUC__) && !defined(TL_SCALAR_FALLBACK)\n"
    "#define TL_INLINE static inline __attribute__((always_inline, unused))\n"
    "#elif defined(__GNUC__)\n"
    "#define TL_INLINE static inline __attribute__((unused))\n"
    "#else\n"
    "#define TL_INLINE static inline\n"
    "#endif\n";

/* Lets the functions in `code` use a CPU's extensions, whatever the compiler's options. */
static const char *with_extensions(Emitter *e, const CpuVariant *variant, const char *code) {
    if (!variant->name || !variant->machine.features) return code;
    bool is_arm = variant->machine.family == CPU_AARCH64;
    char names[TL_CPU_NAMES_BYTES];
    tl_cpu_feature_names(variant->machine.features, is_arm ? "+" : ",", names);
    const char *target = FORMAT(e, "target(\"%s%s\")", is_arm ? "arch=armv8.2-a+" : "", names);
    const char *family = is_arm ? "defined(__aarch64__)" : "defined(__x86_64__)";
    return FORMAT(e,
                  "\n/* For %s. */\n"
                  "#if %s && defined(__clang__)\n"
                  "#pragma clang attribute push(__attribute__((%s)), apply_to = function)\n"
                  "#elif %s && defined(__GNUC__)\n"
                  "#pragma GCC push_options\n#pragma GCC %s\n#endif\n%s\n"
                  "#if %s && defined(__clang__)\n#pragma clang attribute pop\n"
                  "#elif %s && defined(__GNUC__)\n#pragma GCC pop_options\n#endif\n",
                  variant->name, family, target, family, target, code, family, family);
}

/* What a variant added to the emitter. It may use the types of earlier ones. */
typedef struct {
    size_t first_helper, end_helper;
    const char *code;
} Part;

static const char *part_text(Emitter *e, Part part) {
    Text text = {.arena = &e->cx->arena};
    text_add(&text, helpers_in(e, part.first_helper, part.end_helper, SCALAR_HELPERS));
    const char *native = helpers_in(e, part.first_helper, part.end_helper, NATIVE_HELPERS);
    if (*native)
        text_format(
            &text,
            "\n#if defined(__GNUC__) && !defined(TL_SCALAR_FALLBACK)\n%s\n#else\n%s\n#endif\n",
            native, helpers_in(e, part.first_helper, part.end_helper, PORTABLE_HELPERS));
    text_add(&text, helpers_in(e, part.first_helper, part.end_helper, COMMON_HELPERS));
    text_add(&text, part.code);
    return text_string(&text);
}

static const char *as_suffix(Emitter *e, const char *cpu) {
    char *suffix = arena_copy(&e->cx->arena, cpu, strlen(cpu));
    for (char *dash = suffix; (dash = strchr(dash, '-'));) *dash = '_';
    return suffix;
}

void c_emit_variants(Context *cx, const CpuVariant *variants, size_t count, const Exports *exports,
                     Text *out) {
    Node *module = variants[0].module;
    Emitter e = {.cx = cx, .names = {.arena = &cx->arena}, .code = {.arena = &cx->arena}};
    e.has_lines = exports->has_lines;
    for (size_t i = 0; i < module->count; i++)
        names_declare_global(&e.names, c_exported_name(cx, module->args[i], exports));
    Nodes calls = module_calls(cx, module);
    for (size_t i = 0; i < calls.count; i++) names_declare_global(&e.names, calls.items[i]->text);

    const char **bodies =
        (const char **)arena_array(&cx->arena, module->count * count, sizeof(char *));
    Part *parts = arena_array(&cx->arena, count, sizeof *parts);
    for (size_t v = 0; v < count; v++) {
        e.machine = variants[v].name ? &variants[v].machine : NULL;
        e.suffix = count > 1 && variants[v].name ? as_suffix(&e, variants[v].name) : NULL;
        parts[v].first_helper = e.helpers.count;
        for (size_t i = 0; i < module->count; i++) {
            e.name = name_for_cpu(&e, module->args[i]->text);
            bodies[i * count + v] = define_body(&e, variants[v].module->args[i]);
        }
        parts[v].end_helper = e.helpers.count;
        parts[v].code = text_string(&e.code);
        e.code = (Text){.arena = &cx->arena};
    }
    for (size_t i = 0; i < module->count; i++)
        define_wrapper(&e, module->args[i], variants, bodies + i * count, count, exports);

    text_format(out, "%s%s", preamble, e.helpers.count ? inline_macro : "");
    for (size_t v = 0; v < count; v++)
        text_add(out, with_extensions(&e, &variants[v], part_text(&e, parts[v])));
    text_add(out, text_string(&e.code));
}

void c_emit_main(Context *cx, Node *function, Text *out) {
    Emitter e = {
        .cx = cx, .names = {.arena = &cx->arena}, .code = {.arena = &cx->arena}, .name = "entry"};
    tl_signature signature = function_signature(cx, function);
    const char *description = define_signature(&e, &signature, 0);
    text_format(out, "#include <tl_kernel.h>\n%s\nstatic const char *const defaults[%d] = {",
                text_string(&e.code), signature.count + 1);
    Nodes parameters = function_parts(cx, function).parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        const Node *value = ir_last(parameters.items[i]);
        text_format(out, "%s, ",
                    value->op == OP_CONSTANT
                        ? c_string_literal(&cx->arena, constant_text(cx, value))
                        : "NULL");
    }
    text_format(out,
                "NULL};\n\nint " PACKED_ENTRY "(void *const *arguments);\n\n"
                "int main(int count, char **words) {\n"
                "    return tl_main(&%s, defaults, " PACKED_ENTRY ", count, words);\n}\n",
                description);
}
