/* host.c: the entry point for C++ and for Python. Both are thin: the launchers that they call,
 * runtime/metalium/host, are the same for every program and read its program.json. */
#include "backends/c/interface.h"
#include "backends/tensix/emit/emit.h"
#include "backends/tensix/spell.h"

#include <string.h>

/* host_files[], with the name and the text of each file that goes to the folder tlc. */
#include "tensix_host.inc"

/* A parameter or a result. */
typedef struct {
    const HostValue *value;
    const char *cpp_name;
} Operand;

typedef struct {
    Context *cx;
    const HostProgram *program;
    const char *name;
    LIST(Operand) operands;
    size_t parameter_count;
    OutputFiles *files;
} Host;

/* Valid until the next file is started. */
static Text *start_file(const Host *host, const char *path) {
    Arena *arena = &host->cx->arena;
    const char *suffix = strrchr(path, '.');
    bool has_hashes = !strcmp(suffix, ".py") || !strcmp(suffix, ".txt");
    LIST_PUSH(arena, host->files, (OutputFile){path, {.arena = arena}});
    Text *out = &host->files->items[host->files->count - 1].contents;
    text_format(out, "%s " GENERATED_MARK "\n", has_hashes ? "#" : "//");
    return out;
}

static const char *cpp_type(const HostValue *value) {
    Element element = element_of(value->variable);
    if (is_tensor(value->variable))
        return strcmp(value->role, "input") ? "tlc::Tensor &" : "const tlc::Tensor &";
    return element_is_narrow_float(element) ? "float" : c_scalar_type(element);
}

static void emit_cpp_parameters(const Host *host, const char *indent, Text *out) {
    for (size_t i = 0; i < host->operands.count; i++) {
        const Operand *operand = &host->operands.items[i];
        text_format(out, "%s\n%s%s%s%s", i ? "," : "", indent, cpp_type(operand->value),
                    is_tensor(operand->value->variable) ? "" : " ", operand->cpp_name);
    }
}

static void emit_header(const Host *host) {
    Text *out = start_file(host, "host.hpp");
    text_format(out,
                "#pragma once\n\n#include \"tlc/host.hpp\"\n\n"
                "// Runs %s on %s, with Metalium %s. Make its tensors by name, with upload() and\n"
                "// allocate():\n",
                host->name, host->program->machine->chip->name,
                host->program->machine->release->name);
    for (size_t i = 0; i < host->operands.count; i++) {
        const HostValue *value = host->operands.items[i].value;
        if (is_tensor(value->variable))
            text_format(out, "//   %s: Tensor<%s, [%s]>\n", cpp_string(host->cx, value->name),
                        element_name(element_of(value->variable)),
                        value->is_scalar ? "" : spell_shape(host->cx, value->variable));
    }
    text_format(out,
                "class %s_program : public tlc::Program {\n  public:\n"
                "    // Where the kernels and program.json were when this was built.\n"
                "    static std::string source_folder();\n\n"
                "    explicit %s_program(tlc::Device device, const std::string &folder = "
                "source_folder())\n        : Program(device, folder) {}\n\n"
                "    void operator()(",
                host->name, host->name);
    emit_cpp_parameters(host, "        ", out);
    text_add(out, ");\n};\n");
}

static void emit_source(const Host *host) {
    Text *out = start_file(host, "host.cpp");
    text_format(out,
                "#include \"host.hpp\"\n\n"
                "std::string %s_program::source_folder() { return tlc::folder_of(__FILE__); }\n\n"
                "void %s_program::operator()(",
                host->name, host->name);
    emit_cpp_parameters(host, "    ", out);
    text_add(out, ") {\n    run({");
    for (size_t i = 0; i < host->operands.count; i++) {
        const Operand *operand = &host->operands.items[i];
        Element element = element_of(operand->value->variable);
        text_format(out,
                    is_tensor(operand->value->variable) ? "%s&%s"
                    : element_is_float(element)         ? "%sdouble(%s)"
                    : element_is_signed(element)        ? "%sint64_t(%s)"
                                                        : "%suint64_t(%s)",
                    i ? ", " : "", operand->cpp_name);
    }
    text_add(out, "});\n}\n");
}

static void emit_main(const Host *host) {
    Text *out = start_file(host, "main.cpp");
    text_add(out, "#include \"host.hpp\"\n\n#include <cstdlib>\n\n"
                  "int main(int count, char **words) {\n"
                  "    const std::map<std::string, std::string> defaults = {");
    for (size_t i = 0, count = 0; i < host->parameter_count; i++) {
        const Operand *operand = &host->operands.items[i];
        if (operand->value->fallback)
            text_format(out, "%s{%s, %s}", count++ ? ", " : "",
                        cpp_string(host->cx, operand->value->name),
                        cpp_string(host->cx, constant_text(host->cx, operand->value->fallback)));
    }
    text_format(out,
                "};\n    const char *moved = std::getenv(\"TLC_KERNELS\");\n"
                "    const std::string folder = moved ? moved : %s_program::source_folder();\n"
                "    return tlc::command_line(folder, defaults, count, words);\n}\n",
                host->name);
}

static void emit_cmake(const Host *host) {
    text_format(start_file(host, "CMakeLists.txt"),
                "# For Metalium %s. Another project can add this folder, and link to the library.\n"
                "cmake_minimum_required(VERSION 3.22)\n"
                "project(%s_host LANGUAGES C CXX)\n\n"
                "if(NOT TARGET tlc_launcher)\n  add_subdirectory(tlc)\nendif()\n\n"
                "add_library(%s_program STATIC host.cpp)\n"
                "target_link_libraries(%s_program PUBLIC tlc_launcher)\n\n"
                "if(PROJECT_IS_TOP_LEVEL)\n  add_executable(host main.cpp)\n"
                "  target_link_libraries(host PRIVATE %s_program)\nendif()\n",
                host->program->machine->release->name, host->name, host->name, host->name,
                host->name);
}

/* A name that is taken, or is Python's, gets an underscore. */
static const char *python_name(Context *cx, NameMap *taken, const char *text) {
    static const char reserved[] =
        " False None True and as assert async await break class continue def del elif else except"
        " finally for from global if import in is lambda nonlocal not or pass raise return try"
        " while with yield device ";
    char *name = arena_format(&cx->arena, "%s", cpp_identifier(cx, text));
    while (strstr(reserved, arena_format(&cx->arena, " %s ", name)) || names_get(taken, name))
        name = arena_format(&cx->arena, "%s_", name);
    names_put(&cx->arena, taken, name, name);
    return name;
}

static const char *python_type(const HostValue *value) {
    Element element = element_of(value->variable);
    if (is_tensor(value->variable)) return "ttnn.Tensor";
    return element == TYPE_BOOL ? "bool" : element_is_float(element) ? "float" : "int";
}

static const char *python_literal(Context *cx, const Node *constant) {
    if (element_of(constant) == TYPE_BOOL) return constant->value.i ? "True" : "False";
    const char *text = constant_text(cx, constant);
    return strchr(text, 'n') ? arena_format(&cx->arena, "float(\"%s\")", text) : text;
}

/* Gives the arguments' names. What follows a default and has none can only be given by name. */
static const char *emit_python_parameters(const Host *host, Text *out) {
    NameMap taken = {0};
    Text names = {.arena = &host->cx->arena};
    bool has_default = false, by_name = false;
    for (size_t i = 0; i < host->parameter_count; i++) {
        const Operand *operand = &host->operands.items[i];
        const char *name = python_name(host->cx, &taken, operand->value->name);
        if (has_default && !operand->value->fallback && !by_name) text_add(out, "    *,\n");
        by_name |= has_default && !operand->value->fallback;
        has_default |= operand->value->fallback != NULL;
        text_format(out, "    %s: %s%s%s,\n", name, python_type(operand->value),
                    operand->value->fallback ? " = " : "",
                    operand->value->fallback ? python_literal(host->cx, operand->value->fallback)
                                             : "");
        text_format(&names, "%s%s", i ? ", " : "", name);
    }
    text_format(out, "%s    device: ttnn.MeshDevice | None = None,\n", by_name ? "" : "    *,\n");
    return text_string(&names);
}

static void emit_python(const Host *host) {
    Text *out = start_file(host, "host.py");
    NameMap taken = {0};
    text_format(out,
                "\"\"\"Runs %s on ttnn tensors. Import it as FOLDER.host.\"\"\"\n\n"
                "from pathlib import Path\n\nimport ttnn\n\nfrom .tlc.launcher import Program\n\n"
                "_program = Program(Path(__file__).parent)\n\n\ndef %s(\n",
                host->name, python_name(host->cx, &taken, host->name));
    const char *arguments = emit_python_parameters(host, out);
    size_t results = host->operands.count - host->parameter_count;
    const char *call = arena_format(&host->cx->arena, "_program.run([%s], device)", arguments);
    if (results < 2) {
        text_format(out, results ? ") -> ttnn.Tensor:\n    return %s[0]\n" : ") -> None:\n    %s\n",
                    call);
        return;
    }
    text_format(out, ") -> tuple[ttnn.Tensor, ...]:\n    return (*%s,)\n", call);
}

/* NAME_0_59.hpp becomes NAME.hpp for that release, and is left out for another. */
static void copy_launchers(const Host *host) {
    Arena *arena = &host->cx->arena;
    const char *minor = strchr(host->program->machine->release->name, '.') + 1;
    const char *own = arena_format(arena, "_0_%s.hpp", minor);
    for (size_t i = 0; i < sizeof host_files / sizeof *host_files; i++) {
        const char *name = host_files[i].name, *release = strstr(name, "_0_");
        if (release && strcmp(release, own) != 0) continue;
        const char *path = release
                               ? arena_format(arena, "tlc/%.*s.hpp", (int)(release - name), name)
                               : arena_format(arena, "tlc/%s", name);
        if (!strstr(name, ".py") || host->program->machine->release->has_accessors)
            text_add(start_file(host, path), host_files[i].text);
    }
}

void emit_host(Context *cx, const HostProgram *program, OutputFiles *files) {
    Host host = {.cx = cx,
                 .program = program,
                 .name = cpp_identifier(cx, program->function->text),
                 .files = files};
    Speller speller = {.cx = cx};
    for (size_t i = 0; i < program->values.count && program->values.items[i]->role; i++) {
        const HostValue *value = program->values.items[i];
        const char *suffix = is_tensor(value->variable) ? "_dram" : "_value";
        host.parameter_count += strcmp(value->role, "result") != 0;
        LIST_PUSH(&cx->arena, &host.operands,
                  (Operand){value, cpp_declare(&speller, value->variable, suffix)});
    }
    emit_header(&host);
    emit_source(&host);
    emit_main(&host);
    emit_cmake(&host);
    /* The Python launcher is written for the newer release alone. */
    if (program->machine->release->has_accessors) emit_python(&host);
    copy_launchers(&host);
}
