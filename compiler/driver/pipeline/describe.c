#include "compiler/driver/pipeline/describe.h"

#include "backends/c/comments.h"
#include "backends/c/interface.h"
#include "compiler/ir/function.h"

#include <string.h>

enum { DESCRIPTION_VERSION = 1 };

/* A header's comment, without the margin of each line. */
static const char *comment_as_json(Context *cx, const char *comment) {
    Text plain = {.arena = &cx->arena};
    for (const char *line = comment; *line;) {
        line += strlen("\n *");
        line += *line == ' ';
        int length = (int)strcspn(line, "\n");
        text_format(&plain, "%.*s%s", length, line, line[length] ? "\n" : "");
        line += length;
    }
    return json_quote(&cx->arena, text_string(&plain));
}

static void describe_function(Context *cx, Node *function, Text *out) {
    static const char *const roles[] = {
        [TL_INPUT] = "input", [TL_REF] = "ref", [TL_RESULT] = "result"};
    tl_signature signature = function_signature(cx, function);
    Nodes declared = function_parts(cx, function).parameters;
    text_format(out,
                "    {\n      \"name\": %s,\n      \"location\": %s,\n      \"signature\": %s,\n"
                "      \"comment\": %s,\n      \"parameters\": [",
                json_quote(&cx->arena, signature.name), json_quote(&cx->arena, signature.location),
                json_quote(&cx->arena, c_source_signature(cx, function)),
                comment_as_json(cx, c_function_comment(cx, function)));
    for (size_t i = 0; i < (size_t)signature.count; i++) {
        const tl_parameter *parameter = &signature.parameters[i];
        text_format(out, "%s\n        {\"name\": %s, \"role\": \"%s\"", i ? "," : "",
                    json_quote(&cx->arena, parameter->name), roles[parameter->role]);
        text_format(out, ", \"type\": \"%s\", \"rank\": %d", tl_dtype_name(parameter->dtype),
                    parameter->rank);
        const Node *value = i < declared.count ? ir_last(declared.items[i]) : NULL;
        if (value && value->op == OP_CONSTANT)
            text_format(out, ", \"default\": %s", json_quote(&cx->arena, constant_text(cx, value)));
        text_add(out, "}");
    }
    text_add(out, "\n      ]\n    }");
}

void describe_module(Driver *d, Node *module, Text *out) {
    Context *cx = d->cx;
    text_format(out, "{\n  \"version\": %d,\n  \"sources\": [%s", DESCRIPTION_VERSION,
                json_quote(&cx->arena, d->options.files.items[0]));
    for (size_t i = 0; i < d->options.imported.count; i++)
        text_format(out, ", %s", json_quote(&cx->arena, d->options.imported.items[i]));
    text_format(out, "],\n  \"comment\": %s,\n  \"entries\": [\n",
                comment_as_json(cx, c_file_comment(&cx->arena, module->args[0]->loc.source)));
    for (size_t i = 0; i < module->count; i++) {
        describe_function(cx, module->args[i], out);
        text_add(out, i + 1 < module->count ? ",\n" : "\n");
    }
    text_add(out, "  ]\n}\n");
}
