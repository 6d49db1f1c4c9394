#include "compiler/driver/pipeline/cpus.h"

#include "runtime/cpu.h"

#include <string.h>

static bool describe(Driver *d, CpuVariant *cpu) {
    const char *triple = d->options.triple;
    bool is_known = false;
    if (d->options.target == TARGET_CPU)
        is_known = llvm_describe_machine(d->cx, &(LlvmTarget){triple, cpu->name}, &cpu->machine);
    else if (triple && cpu_family_of(triple) == CPU_OTHER)
        is_known = cpu_refuse_triple(d->cx, triple);
    else
        is_known = cpu_describe(d->cx, cpu_family_of(triple), cpu->name, &cpu->machine);
    cpu->machine.library_function = lang_library_function;
    return is_known;
}

static int extension_count(const CpuVariant *cpu) {
    return __builtin_popcountll(cpu->machine.features);
}

/* Of two with the same extensions, no call would reach the second. */
static void add_in_order(Driver *d, CpuVariant cpu) {
    for (size_t i = 0; i < d->cpus.count; i++)
        if (d->cpus.items[i].machine.features == cpu.machine.features) return;
    LIST_PUSH(d->arena, &d->cpus, cpu);
    CpuVariant *place = &d->cpus.items[d->cpus.count - 1];
    for (; place > d->cpus.items && extension_count(place - 1) < extension_count(&cpu); place--)
        *place = place[-1];
    *place = cpu;
}

bool cpus_describe(Driver *d) {
    const Options *options = &d->options;
    const char *rest = options->cpu;
    d->cpus.count = 0;
    do {
        size_t length = rest ? strcspn(rest, ",") : 0;
        CpuVariant cpu = {.name = rest ? arena_copy(d->arena, rest, length) : NULL};
        if (rest && !length)
            return FAIL_USAGE(d, "--cpu takes names with commas between, not '%s'", options->cpu);
        if (!describe(d, &cpu)) return false;
        add_in_order(d, cpu);
        rest = rest && rest[length] ? rest + length + 1 : NULL;
    } while (rest);

    size_t best = 0;
    while (makes_a_call(options) && best + 1 < d->cpus.count &&
           d->cpus.items[best].machine.features & ~tl_cpu_features())
        best++;
    d->cpus.items[0] = d->cpus.items[best];
    if (makes_a_call(options)) d->cpus.count = 1;
    if (d->cpus.count > 1 && (options->emit || options->dump_folder || options->explain))
        return FAIL_USAGE(
            d, "--emit, --dump-ir and --explain show one CPU's code, and --cpu lists %zu",
            d->cpus.count);
    cpus_select(d, 0);
    return true;
}

void cpus_select(Driver *d, size_t position) { d->cpu_machine = d->cpus.items[position].machine; }

bool cpus_emit_native(Driver *d, const Exports *exports, LlvmFormat format, Text *out) {
    LlvmVariant *variants = arena_array(d->arena, d->cpus.count, sizeof *variants);
    for (size_t i = 0; i < d->cpus.count; i++)
        variants[i] =
            (LlvmVariant){d->cpus.items[i].module, {d->options.triple, d->cpus.items[i].name}};
    return llvm_emit_variants(d->cx, variants, d->cpus.count, exports, format, out);
}

void cpus_emit_c(Driver *d, const Exports *exports, Text *out) {
    c_emit_variants(d->cx, d->cpus.items, d->cpus.count, exports, out);
}

void cpus_emit_one_c(Driver *d, Node *module, const Exports *exports, Text *out) {
    d->cpus.items[0].module = module;
    cpus_emit_c(d, exports, out);
}
