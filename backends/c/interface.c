/* interface.c: prototypes, the header that holds them, and the names that may be exported. */
#include "backends/c/interface.h"

#include "backends/c/comments.h"
#include "backends/c/spelling.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/sx.h"

#include <dlfcn.h>
#include <string.h>

Element c_element(const tl_parameter *parameter) {
    Element element = TYPE_BOOL;
    if (!element_from_name(tl_dtype_name(parameter->dtype), &element))
        internal_error("'%s' has a type that the IR lacks", parameter->name);
    return element;
}

Passing c_passing(const tl_parameter *parameter) {
    if (parameter->rank > 0 || parameter->role != TL_INPUT) return PASS_POINTER;
    return element_is_narrow_float(c_element(parameter)) ? PASS_AS_FLOAT : PASS_VALUE;
}

const char *c_scalar_type(Element element) {
    static const char *const types[TYPE_COUNT] = {
        [TYPE_BOOL] = "bool",        [TYPE_I8] = "int8_t",      [TYPE_I16] = "int16_t",
        [TYPE_I32] = "int32_t",      [TYPE_I64] = "int64_t",    [TYPE_U8] = "uint8_t",
        [TYPE_U16] = "uint16_t",     [TYPE_U32] = "uint32_t",   [TYPE_U64] = "uint64_t",
        [TYPE_F16] = "uint16_t",     [TYPE_BF16] = "uint16_t",  [TYPE_F32] = "float",
        [TYPE_F64] = "double",       [TYPE_F8E4M3] = "uint8_t", [TYPE_F8E5M2] = "uint8_t",
        [TYPE_STRING] = "tl_string",
    };
    return types[element];
}

static bool is_anonymous(const Exports *exports) { return exports->packed && !*exports->prefix; }

const char *c_exported_name(Context *cx, const Node *function, const Exports *exports) {
    if (is_anonymous(exports)) return PACKED_ENTRY;
    return arena_format(&cx->arena, "%s%s", exports->prefix ? exports->prefix : "", function->text);
}

static void add_parameter_type(Text *out, const tl_parameter *parameter) {
    if (parameter->rank > 0)
        text_add(out, parameter->role == TL_INPUT ? "const tl_tensor *" : "tl_tensor *");
    else if (c_passing(parameter) == PASS_AS_FLOAT)
        text_add(out, "float ");
    else
        text_format(out, "%s %s", c_scalar_type(c_element(parameter)),
                    c_passing(parameter) == PASS_POINTER ? "*" : "");
}

const char *c_prototype(Context *cx, const Node *function, const Exports *exports, Names *names,
                        const char ***parameters) {
    tl_signature signature = function_signature(cx, function);
    *parameters = (const char **)arena_array(&cx->arena, signature.count, sizeof(char *));
    Text out = {.arena = &cx->arena};
    text_format(&out, "int %s(", c_exported_name(cx, function, exports));
    if (exports->packed)
        return arena_format(&cx->arena, "%svoid *const *arguments)", text_string(&out));
    for (int i = 0; i < signature.count; i++) {
        if (i) text_add(&out, ", ");
        add_parameter_type(&out, &signature.parameters[i]);
        (*parameters)[i] = names_declare(names, signature.parameters[i].name);
        text_add(&out, (*parameters)[i]);
    }
    text_add(&out, signature.count ? ")" : "void)");
    return text_string(&out);
}

static bool has_only_sizes(Context *cx, Node *type) {
    Nodes variables = ir_free_variables(cx, type);
    for (size_t i = 0; i < variables.count; i++)
        if (!is_size_variable(variables.items[i])) return false;
    return true;
}

/* With its sizes where those are the function's own; a size that the body computes shows as _. */
static const char *describe_output(Context *cx, const FunctionParts *parts, size_t position) {
    const Node *output = parts->outputs.items[position];
    const char *element = element_name(element_of(output->args[0]));
    if (!output->value.i) return element;
    for (size_t i = 0; i < parts->body->count; i++) {
        const Node *let = parts->body->args[i];
        if (let->op == OP_LET && let->args[1]->op == OP_RESULT &&
            let->args[1]->value.i == (int64_t)position)
            return ir_describe(cx, let->args[1]->type);
    }
    const Node *last = parts->body->count ? ir_last(parts->body) : NULL;
    if (last && last->op == OP_RETURN && position < last->count &&
        has_only_sizes(cx, last->args[position]->type))
        return ir_describe(cx, last->args[position]->type);
    Text out = {.arena = &cx->arena};
    text_format(&out, "Tensor<%s, [_", element);
    for (int64_t axis = 1; axis < output->value.i; axis++) text_add(&out, ", _");
    text_add(&out, "]>");
    return text_string(&out);
}

const char *c_source_signature(Context *cx, Node *function) {
    FunctionParts parts = function_parts(cx, function);
    Text out = {.arena = &cx->arena};
    text_format(&out, "fn %s(", function->text);
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *variable = parts.parameters.items[i]->args[0];
        text_format(&out, "%s%s%s: %s", i ? ", " : "",
                    parts.parameters.items[i]->op == OP_REF ? "ref " : "", variable->text,
                    rank_of(variable) ? ir_describe(cx, variable->type)
                                      : element_name(element_of(variable)));
    }
    text_add(&out, ")");
    size_t count = parts.outputs.count;
    for (size_t i = 0; i < count; i++) {
        const char *opening = count > 1 ? " -> (" : " -> ";
        text_format(&out, "%s%s", i ? ", " : opening, describe_output(cx, &parts, i));
    }
    if (count > 1) text_add(&out, ")");
    return c_comment_text(&cx->arena, text_string(&out));
}

static void declare_function(Context *cx, Node *function, const Exports *exports, Text *out) {
    const char *comment = c_function_comment(cx, function);
    text_format(out, "\n/* %s%s%s", c_source_signature(cx, function), *comment ? "\n *" : "",
                comment);
    tl_signature signature = function_signature(cx, function);
    for (int i = 0; i < signature.count; i++) {
        const tl_parameter *parameter = &signature.parameters[i];
        if (c_element(parameter) == TYPE_STRING && parameter->role != TL_INPUT)
            text_format(out, "\n * %s receives a new string, for tl_string_free.",
                        c_comment_text(&cx->arena, parameter->name));
        if (parameter->rank > 0 || exports->packed ||
            !element_is_narrow_float(c_element(parameter)))
            continue;
        text_format(out, "\n * %s %s %s.", c_comment_text(&cx->arena, parameter->name),
                    parameter->role == TL_INPUT ? "is rounded to" : "receives the bits of the",
                    tl_dtype_name(parameter->dtype));
    }
    text_add(out, " */\n");
    Names names = {.arena = &cx->arena};
    const char **parameters = NULL;
    const char *prototype = c_prototype(cx, function, exports, &names, &parameters);
    c_add_line(out, 0, arena_format(&cx->arena, "%s;", prototype));
}

/* There is no include guard: declarations may repeat, and no name for one is sure to be unique. */
void c_emit_header(Context *cx, Node *module, const Exports *exports, Text *out) {
    text_add(
        out,
        "/* " GENERATED_MARK " Link with `pkg-config --libs tl`.\n"
        " *\n"
        " * Each function returns 0, or an error code that tl_last_error() explains. A result\n"
        " * goes to the caller's storage or, where its `data` is null, to new storage for tl_free. "
        "*/\n"
        "#include <tl.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    for (size_t i = 0; i < module->count; i++) {
        const Source *source = module->args[i]->loc.source;
        if (!i || source != module->args[i - 1]->loc.source) {
            const char *comment = c_file_comment(&cx->arena, source);
            if (*comment) text_format(out, "\n/*%s\n */\n", comment);
        }
        declare_function(cx, module->args[i], exports, out);
    }
    text_add(out, "\n#ifdef __cplusplus\n}\n#endif\n");
}

/* Asks the libraries themselves, since this process also holds LLVM's dependencies. */
static bool is_in_c_library(const char *name) {
    static const char *const libraries[] = {"libm.so.6", "libc.so.6"};
    bool asked = false;
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(libraries) && !found; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        if (!library) continue;
        asked = true;
        found = dlsym(library, name) != NULL;
        dlclose(library);
    }
    return asked ? found : dlsym(RTLD_DEFAULT, name) != NULL;
}

static bool check_export(Context *cx, const Node *function, const Exports *exports, Nodes calls) {
    const char *name = c_exported_name(cx, function, exports);
    if (!c_is_identifier(name)) {
        diag_error(&cx->diagnostics, function->loc, "cannot export '%s': it is not a C identifier",
                   name);
        return false;
    }
    const char *owner = c_name_owner(name);
    if (!owner && is_in_c_library(name)) owner = "the C library";
    for (size_t i = 0; i < calls.count && !owner; i++)
        if (!strcmp(calls.items[i]->text, name)) owner = "an extern";
    if (!owner) return true;
    diag_error(
        &cx->diagnostics, function->loc,
        "cannot export '%s': %s already uses that name; rename the function, or add a prefix "
        "with --prefix, as in '--prefix my_'",
        name, owner);
    return false;
}

bool c_check_exports(Context *cx, Node *module, const Exports *exports) {
    bool allowed = true;
    Nodes calls = module_calls(cx, module);
    for (size_t i = 0; i < module->count && !is_anonymous(exports); i++)
        allowed &= check_export(cx, module->args[i], exports, calls);
    return allowed;
}
