/* emit_host.c: host.cpp, which sets up each launch with Metalium and runs them in order. What is
 * the same for every program is in runtime/metalium. */
#include "backends/tensix/emit.h"
#include "backends/tensix/spell.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Context *cx;
    const HostProgram *program;
    Speller speller;
    Text *out;
} Host;

static const char *name_of(const Host *host, const Node *variable) {
    return map_get(&host->speller.names, variable);
}

static void emit_members(Host *host) {
    text_add(host->out,
             "// Tensors in DRAM, and scalars as the words that kernels get.\nstruct Values {\n");
    for (size_t i = 0; i < host->program->values.count; i++) {
        const Node *variable = host->program->values.items[i]->variable;
        const char *suffix = is_tensor(variable)                      ? "_dram"
                             : element_is_float(element_of(variable)) ? "_bits"
                                                                      : "_value";
        text_format(host->out, "    %s %s;\n", is_tensor(variable) ? "tlc::Tensor" : "uint32_t",
                    cpp_declare(&host->speller, variable, suffix));
    }
    text_add(host->out, "};\n");
}

static void emit_buffer(const Host *host, const Node *let) {
    const Node *circular = let->args[1];
    Element element = element_of(circular);
    text_format(host->out,
                "    CreateCircularBuffer(program, cores, tlc::circular_buffer(%" PRId64
                ", DataFormat::%s, %" PRId64 "));  // %s\n",
                circular->value.i, format_name(element), circular_pages(circular),
                cpp_identifier(host->cx, let->args[0]->text));
}

static void emit_compute_config(const Host *host, const Launch *launch) {
    text_format(
        host->out,
        "    ComputeConfig config;\n"
        "    config.math_fidelity = MathFidelity::HiFi4;\n"
        "    config.fp32_dest_acc_en = true;\n"
        "    config.dst_full_sync_en = %s;\n"
        "    config.unpack_to_dest_mode.assign(NUM_CIRCULAR_BUFFERS, UnpackToDestMode::Default);\n",
        launch->uses_full_dst ? "true" : "false");
    for (size_t i = 0; i < launch->buffers.count; i++) {
        const Node *circular = launch->buffers.items[i]->args[1];
        if (unpacks_to_dest(circular))
            text_format(host->out,
                        "    config.unpack_to_dest_mode[%" PRId64
                        "] = UnpackToDestMode::UnpackToDestFp32;\n",
                        circular->value.i);
    }
}

static void emit_creation(const Host *host, const Launch *launch, const Kernel *kernel) {
    Arena *arena = &host->cx->arena;
    const char *kind = kernel->thread->text;
    const char *config = "config";
    text_add(host->out, "\n");
    if (is_thread(kernel->thread, "compute")) {
        emit_compute_config(host, launch);
    } else {
        bool has_accessors = host->program->machine->release->has_accessors;
        if (has_accessors) text_format(host->out, "    std::vector<uint32_t> %s_args;\n", kind);
        for (size_t i = 0; has_accessors && i < kernel->arguments.count; i++) {
            const Node *source = argument_source(kernel->arguments.items[i]);
            if (source && is_tensor(source))
                text_format(host->out,
                            "    TensorAccessorArgs(*values.%s.buffer).append_to(%s_args);\n",
                            name_of(host, source), kind);
        }
        config = arena_format(arena, "%sDataMovementConfig(%s%s)",
                              is_thread(kernel->thread, "reader") ? "Reader" : "Writer",
                              has_accessors ? kind : "", has_accessors ? "_args" : "");
    }
    text_format(host->out,
                "    const KernelHandle %s = CreateKernel(program, folder + \"/%s\", cores, %s);\n",
                kind, kernel->file, config);
}

static void emit_arguments(const Host *host, const Launch *launch, const Kernel *kernel) {
    text_format(host->out, "        SetRuntimeArgs(program, %s, core, std::vector<uint32_t>{",
                kernel->thread->text);
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const Node *let = kernel->arguments.items[i];
        const Node *source = argument_source(let);
        text_add(host->out, i ? ",\n            " : "\n            ");
        if (source)
            text_format(host->out, "values.%s%s", name_of(host, source),
                        is_tensor(source) ? ".address()" : "");
        else
            text_format(host->out, "tlc::share_start(%" PRId64 ", %" PRId64 ", %s)",
                        let->args[1]->value.i, launch->cores,
                        let_of(let, OP_SHARE_END) ? "i + 1" : "i");
    }
    text_add(host->out, "});\n");
}

static void emit_launch(const Host *host, const Launch *launch, size_t number) {
    const char *place = citation(host->cx, launch->loc);
    text_format(host->out,
                "\n// %s\nstatic Program launch_%zu([[maybe_unused]] const Values &values, const "
                "std::string &folder) {\n"
                "    Program program = CreateProgram();\n"
                "    const CoreRangeSet cores(std::set<CoreRange>{",
                place ? place : "A launch.", number);
    int rectangles[2][4];
    for (size_t i = 0, count = core_rectangles(host->program, launch, rectangles); i < count; i++)
        text_format(host->out, "%sCoreRange(CoreCoord(%d, %d), CoreCoord(%d, %d))", i ? ", " : "",
                    rectangles[i][0], rectangles[i][1], rectangles[i][2], rectangles[i][3]);
    text_add(host->out, "});\n");
    for (size_t i = 0; i < launch->buffers.count; i++) emit_buffer(host, launch->buffers.items[i]);
    for (size_t i = 0; i < launch->kernels.count; i++)
        emit_creation(host, launch, &launch->kernels.items[i]);

    int width = host->program->machine->width;
    text_format(host->out,
                "\n    for (uint32_t i = 0; i < %" PRId64 "; ++i) {\n"
                "        const CoreCoord core(i %% %d, i / %d);\n",
                launch->cores, width, width);
    for (size_t i = 0; i < launch->kernels.count; i++)
        emit_arguments(host, launch, &launch->kernels.items[i]);
    text_add(host->out, "    }\n    return program;\n}\n");
}

static bool has_role(const HostValue *value, const char *role) {
    return value->role && !strcmp(value->role, role);
}

static void emit_value(const Host *host, const HostValue *value) {
    Context *cx = host->cx;
    const char *name = cpp_string(cx, value->name);
    const char *type = element_name(element_of(value->variable));
    text_format(host->out, "    values.%s = ", name_of(host, value->variable));
    if (!is_tensor(value->variable)) {
        text_format(host->out, "arguments.scalar(%s, tlc::Type::%s%s);\n", name, type,
                    element_of(value->variable) == TYPE_BOOL ? "ean" : "");
        return;
    }
    text_format(host->out, "tlc::Tensor(device, {%s}, tlc::Type::%s%s);\n",
                value->is_scalar ? "" : spell_shape(cx, value->variable), type,
                element_of(value->variable) == TYPE_BOOL ? "ean" : "");
    if (has_role(value, "input") || has_role(value, "ref"))
        text_format(host->out, "    values.%s.load(device, arguments.text(%s));\n",
                    name_of(host, value->variable), name);
}

static void emit_run(const Host *host) {
    const HostProgram *program = host->program;
    Text *out = host->out;
    text_add(out, "\nstatic void run(int argc, char **argv) {\n    const tlc::Arguments "
                  "arguments(argc, argv, {");
    for (size_t i = 0; i < program->values.count && program->values.items[i]->role; i++)
        text_format(out, "%s%s", i ? ", " : "",
                    cpp_string(host->cx, program->values.items[i]->name));
    text_format(out,
                "});\n    [[maybe_unused]] const std::string folder = tlc::kernel_folder();\n"
                "    tlc::Device device(%d, %d);\n    Values values;\n",
                program->machine->width, program->machine->height);
    for (size_t i = 0; i < program->values.count; i++) emit_value(host, program->values.items[i]);
    text_add(out, "\n");
    for (size_t i = 0; i < program->launches.count; i++)
        text_format(out, "    device.run(launch_%zu(values, folder));\n", i + 1);
    for (size_t i = 0; i < program->values.count; i++) {
        const HostValue *value = program->values.items[i];
        if (has_role(value, "result") || has_role(value, "ref"))
            text_format(out, "    values.%s.save(device, arguments.text(%s));\n",
                        name_of(host, value->variable), cpp_string(host->cx, value->name));
    }
    text_add(
        out,
        "}\n\nint main(int argc, char **argv) { return tlc::report_errors(run, argc, argv); }\n");
}

void emit_host(Context *cx, const HostProgram *program, Text *out) {
    Host host = {.cx = cx, .program = program, .speller.cx = cx, .out = out};
    text_format(out, "// Runs %s on %s, with Metalium %s. " GENERATED_MARK "\n// usage: host",
                cpp_identifier(cx, program->function->text), program->machine->chip->name,
                program->machine->release->name);
    for (size_t i = 0; i < program->values.count && program->values.items[i]->role; i++) {
        const HostValue *value = program->values.items[i];
        text_format(out, " %s=%s", cpp_identifier(cx, value->name),
                    is_tensor(value->variable) ? "FILE.npy" : "NUMBER");
    }
    text_add(
        out,
        "\n#include \"tlc_host.hpp\"\n\nusing namespace tt::tt_metal;\nusing tt::DataFormat;\n\n");
    emit_members(&host);
    for (size_t i = 0; i < program->launches.count; i++)
        emit_launch(&host, &program->launches.items[i], i + 1);
    emit_run(&host);
}
