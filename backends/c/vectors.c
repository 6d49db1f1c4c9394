/* vectors.c: vector types and the small functions on them. Each comes in two forms, so that the
 * kernels read the same whether or not the compiler has vector extensions.
 *
 * With extensions a lane of bools is 32 bits, all ones or all zeros, as a comparison of floats
 * leaves it. Without, a vector is a structure around an array. */
#include "backends/c/emitter.h"
#include "backends/c/spelling.h"
#include "runtime/cpu.h"

#include <string.h>

const char *vector_type(Emitter *e, Element element, int lanes) {
    const char *name = FORMAT(e, "%sx%d", element_name(element), lanes);
    if (need_helper(e, name)) return name;
    Element lane = element == TYPE_BOOL ? TYPE_U32 : element;
    Helper helper = {
        .native = FORMAT(e, "typedef %s %s __attribute__((vector_size(%d)));\n",
                         c_scalar_type(lane), name, lanes * element_bytes(lane)),
        .portable =
            FORMAT(e, "typedef struct { %s lane[%d]; } %s;\n", c_scalar_type(element), lanes, name),
    };
    define_helper(e, name, e->noted.count, helper);
    return name;
}

/* A helper function. Its bodies are whole lines; a null `portable` means the same as `native`. */
typedef struct {
    const char *result, *name, *parameters;
    const char *native, *portable;
} Function;

static const char *function_text(Emitter *e, const Function *function, const char *body) {
    Text code = {.arena = &e->cx->arena};
    c_add_line(
        &code, 0,
        FORMAT(e, "TL_INLINE %s %s(%s) {", function->result, function->name, function->parameters));
    text_format(&code, "%s}\n", body);
    return text_string(&code);
}

static const char *define_function(Emitter *e, size_t mark, Function function) {
    Helper helper = {.native = function_text(e, &function, function.native)};
    if (function.portable) helper.portable = function_text(e, &function, function.portable);
    define_helper(e, function.name, mark, helper);
    return function.name;
}

const char *lane_loop(Emitter *e, Operation operation, int lanes, const char *member) {
    Expression x[3] = {0};
    for (size_t i = 0; i < operation.arity && i < COUNT_OF(x); i++)
        x[i] = primary(FORMAT(e, "%c%s[i]", (int)('a' + i), member));
    const char *type = vector_type(e, operation.to, lanes);
    return FORMAT(e,
                  "    %s r = {0};\n    for (int i = 0; i < %d; i++) r%s[i] = %s;\n    return r;\n",
                  type, lanes, member, spell_scalar(e, operation, x).text);
}

const char *vector_operation(Emitter *e, Operation operation, int lanes) {
    const char *name =
        FORMAT(e, "%sx%d_%s", element_name(operation.from), lanes, op_info(operation.op)->spelling);
    if (operation.op == OP_CAST || operation.op == OP_BITCAST)
        name = FORMAT(e, "%s_%s", name, element_name(operation.to));
    name = name_for_cpu(e, name);
    if (need_helper(e, name)) return name;

    size_t mark = e->noted.count;
    Text parameters = {.arena = &e->cx->arena};
    for (size_t i = 0; i < operation.arity; i++) {
        Element element = operation.op == OP_SELECT && i == 0 ? TYPE_BOOL : operation.from;
        text_format(&parameters, "%s%s %c", i ? ", " : "", vector_type(e, element, lanes),
                    (int)('a' + i));
    }
    Function function = {.name = name, .parameters = text_string(&parameters)};
    function.result = vector_type(e, operation.to, lanes);
    function.native = native_operation(e, operation, lanes);
    function.portable = lane_loop(e, operation, lanes, ".lane");
    return define_function(e, mark, function);
}

/* memcpy is how C says "unaligned, of any effective type"; a constant size makes it one move. */
const char *vector_access(Emitter *e, Element element, int lanes, bool stores, bool counted) {
    const char *name = FORMAT(e, "%sx%d_%s%s", element_name(element), lanes,
                              stores ? "store" : "load", counted ? "_first" : "");
    name = name_for_cpu(e, name);
    if (need_helper(e, name)) return name;

    size_t mark = e->noted.count;
    const char *type = vector_type(e, element, lanes);
    const char *scalar = c_scalar_type(element);
    const char *count = counted ? ", int64_t count" : "";
    const char *whole = counted ? vector_access(e, element, lanes, stores, false) : NULL;
    Function function = {.name = name, .result = stores ? "void" : type};
    if (stores) {
        function.parameters = FORMAT(e, "%s *p, %s a%s", scalar, type, count);
        function.native = "    memcpy(p, &a, sizeof a);\n";
        if (counted)
            function.native =
                FORMAT(e,
                       "    if (count == %d) {\n        %s(p, a);\n    } else {\n"
                       "        %s copy = a;\n"
                       "        memcpy(p, &copy, (size_t)count %% %d * sizeof *p);\n    }\n",
                       lanes, whole, type, lanes);
    } else {
        function.parameters = FORMAT(e, "const %s *p%s", scalar, count);
        function.native =
            FORMAT(e, "    %s r;\n    memcpy(&r, p, sizeof r);\n    return r;\n", type);
        if (counted)
            function.native =
                FORMAT(e,
                       "    if (count == %d) return %s(p);\n    %s r = {0};\n"
                       "    memcpy(&r, p, (size_t)count %% %d * sizeof *p);\n    return r;\n",
                       lanes, whole, type, lanes);
    }
    function.portable = function.native;
    if (counted)
        function.native = with_masked_instruction(e, element, lanes, stores, function.native);
    return define_function(e, mark, function);
}

const char *vector_bypass(Emitter *e, Element element, int lanes) {
    const char *name = name_for_cpu(e, FORMAT(e, "%sx%d_bypass", element_name(element), lanes));
    if (need_helper(e, name)) return name;

    size_t mark = e->noted.count;
    Function function = {.name = name, .result = "void"};
    function.parameters =
        FORMAT(e, "%s *p, %s a", c_scalar_type(element), vector_type(e, element, lanes));
    function.portable = "    memcpy(p, &a, sizeof a);\n";
    int bytes = lanes * (int)element_bytes(element);
    function.native =
        FORMAT(e,
               "    typedef long long whole __attribute__((vector_size(%d), may_alias, unused));\n"
               "#if defined(__clang__)\n    __builtin_nontemporal_store((whole)a, (whole *)p);\n"
               "#elif %s\n    __builtin_ia32_movntdq%s((whole *)p, (whole)a);\n"
               "#else\n%s#endif\n",
               bytes,
               bytes == 16 ? "defined(__SSE2__)"
                           : when_cpu_has(e, bytes == 32 ? TL_CPU_AVX : TL_CPU_AVX512F),
               bytes == 16   ? ""
               : bytes == 32 ? "256"
                             : "512",
               function.portable);
    return define_function(e, mark, function);
}

const char *vector_held(Emitter *e, int lanes) {
    const char *name = name_for_cpu(e, FORMAT(e, "f32x%d_held", lanes));
    if (need_helper(e, name)) return name;

    size_t mark = e->noted.count;
    Function function = {.name = name, .result = vector_type(e, TYPE_F32, lanes)};
    function.parameters = FORMAT(e, "%s a", function.result);
    function.portable = "    return a;\n";
    function.native =
        FORMAT(e, "#if %s && !defined(__clang__)\n    __asm__(\"\" : \"+v\"(a));\n#endif\n%s",
               when_cpu_has(e, lanes == 16 ? TL_CPU_AVX512F : TL_CPU_AVX), function.portable);
    return define_function(e, mark, function);
}

/* Where a builder takes a lane from. */
static const char *lane_source(Emitter *e, const Node *node, int lane, bool native) {
    if (node->op == OP_SHUFFLE) {
        int width = (int)lanes_of(node->args[0]);
        int pick = (int)node->args[lane + 2]->value.i;
        return FORMAT(e, "%c%s[%d]", pick < width ? 'a' : 'b', native ? "" : ".lane", pick % width);
    }
    const char *to_mask = native && element_of(node) == TYPE_BOOL ? "0u - " : "";
    return node->op == OP_SPLAT ? FORMAT(e, "%sa", to_mask) : FORMAT(e, "%sa%d", to_mask, lane);
}

static const char *builder_body(Emitter *e, const Node *node, bool native) {
    Text lanes = {.arena = &e->cx->arena};
    for (int lane = 0; lane < lanes_of(node); lane++)
        text_format(&lanes, "%s%s", lane ? ", " : "", lane_source(e, node, lane, native));
    Text body = {.arena = &e->cx->arena};
    for (const char *operand = "ab"; *operand && node->op == OP_SHUFFLE; operand++)
        if (!strstr(text_string(&lanes), FORMAT(e, "%c%s[", *operand, native ? "" : ".lane")))
            text_format(&body, "    (void)%c;\n", *operand);
    const char *type = vector_type(e, element_of(node), (int)lanes_of(node));
    c_add_line(
        &body, 1,
        FORMAT(e, native ? "return (%s){%s};" : "return (%s){{%s}};", type, text_string(&lanes)));
    return text_string(&body);
}

/* A shuffle is named for the lanes that it picks: f32x4_shuffle_0_4_1_5. */
const char *vector_builder(Emitter *e, const Node *node) {
    Element element = element_of(node);
    int lanes = (int)lanes_of(node->op == OP_SHUFFLE ? node->args[0] : node);
    Text name = {.arena = &e->cx->arena};
    text_format(&name, "%sx%d_%s", element_name(element), lanes, op_info(node->op)->spelling);
    for (size_t i = 2; i < node->count && node->op == OP_SHUFFLE; i++)
        text_format(&name, "_%d", (int)node->args[i]->value.i);
    Function function = {.name = name_for_cpu(e, text_string(&name))};
    if (need_helper(e, function.name)) return function.name;

    size_t mark = e->noted.count;
    Text parameters = {.arena = &e->cx->arena};
    if (node->op == OP_SHUFFLE) {
        const char *type = vector_type(e, element, lanes);
        text_format(&parameters, "%s a, %s b", type, type);
    } else if (node->op == OP_SPLAT) {
        text_format(&parameters, "%s a", c_scalar_type(element));
    } else {
        for (int i = 0; i < lanes; i++)
            text_format(&parameters, "%s%s a%d", i ? ", " : "", c_scalar_type(element), i);
    }
    function.parameters = text_string(&parameters);
    function.result = vector_type(e, element, (int)lanes_of(node));
    function.native = builder_body(e, node, true);
    function.portable = builder_body(e, node, false);
    return define_function(e, mark, function);
}

const char *vector_words(Emitter *e, const Node *words) {
    Element element = element_of(words->args[0]);
    int lanes = (int)lanes_of(words->args[0]);
    const char *name = name_for_cpu(
        e, FORMAT(e, "%sx%d_%s", element_name(element), lanes, op_info(words->op)->spelling));
    if (need_helper(e, name)) return name;

    size_t mark = e->noted.count;
    Function function = {.name = name, .result = spell_type(e, words)};
    function.parameters = FORMAT(e, "%s a", vector_type(e, element, lanes));
    function.native = FORMAT(e, "    return (%s)a;\n", function.result);
    function.portable =
        FORMAT(e, "    %s r;\n    memcpy(&r, &a, sizeof r);\n    return r;\n", function.result);
    return define_function(e, mark, function);
}

Expression spell_lane(Emitter *e, const Node *vector, const char *text, int lane) {
    if (!need_helper(e, "TL_LANE"))
        define_helper(e, "TL_LANE", e->noted.count,
                      (Helper){.native = "#define TL_LANE(vector, i) (vector)[i]\n",
                               .portable = "#define TL_LANE(vector, i) (vector).lane[i]\n"});
    const char *value = FORMAT(e, "TL_LANE(%s, %d)", text, lane);
    if (element_of(vector) != TYPE_BOOL) return primary(value);
    return (Expression){.text = FORMAT(e, "%s != 0", value), .binding = BINDS_COMPARISON};
}
