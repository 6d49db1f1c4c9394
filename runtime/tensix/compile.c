/* compile.c: turns each kernel file, unchanged, into a shared library for this machine. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/os/os.h"
#include "runtime/tensix/host.h"

/* Without RELRO, all of a kernel's variables lie in one writable segment, which can be swapped. */
static const char *const common_flags[] = {"-std=c++17",
                                           "-pipe",
                                           "-Wno-int-to-pointer-cast",
                                           "-fPIC",
                                           "-shared",
                                           "-nostdlib",
                                           "-fvisibility=hidden",
                                           "-fno-exceptions",
                                           "-fno-rtti",
                                           "-fno-use-cxa-atexit",
                                           "-fno-threadsafe-statics",
                                           "-fno-strict-aliasing",
                                           "-fno-asynchronous-unwind-tables",
                                           "-Wl,-z,norelro",
                                           "-xc++"};

/* Metalium builds kernels with -Wall -Werror. These are the warnings that mean the same here. */
static const char *const fatal_warnings[] = {
    "bool-operation", "comment",  "div-by-zero",   "int-in-bool-context", "misleading-indentation",
    "narrowing",      "overflow", "return-type",   "sequence-point",      "shift-count-overflow",
    "sign-compare",   "switch",   "uninitialized", "unused-label",        "unused-local-typedefs",
    "unused-value"};
enum { FATAL_WARNINGS = sizeof fatal_warnings / sizeof *fatal_warnings };
enum { COMMON_FLAGS = sizeof common_flags / sizeof *common_flags, MAX_OTHER_WORDS = 24 };
enum { MANY_PAGES = 4096 };

typedef struct {
    Pool *pool;
    const char **words;
    size_t count;
    bool failed;
} Command;

__attribute__((format(printf, 2, 3))) static const char *add(Command *command, const char *format,
                                                             ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *word = sim_pool_alloc(command->pool, size, 1);
    command->failed |= !word;
    va_start(arguments, format);
    if (word) vsnprintf(word, size, format, arguments);
    va_end(arguments);
    return command->words[command->count++] = word;
}

/* Defines a macro as a list in which a comma follows every number. */
static void add_list(Command *command, const char *macro, const uint32_t *numbers, size_t count) {
    size_t size = count * sizeof "4294967295," + 1;
    char *list = sim_pool_alloc(command->pool, size, 1);
    command->failed |= !list;
    if (!list) return;
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += (size_t)snprintf(list + length, size - length, "%u,", numbers[i]);
    add(command, "-D%s=%s", macro, list);
}

/* Optimising takes longer than most runs. It pays only on the elements of large tensors. */
static bool is_worth_optimising(const Program *program, const Kernel *kernel) {
    int64_t pages = 0;
    for (size_t i = 0; i < program->value_count; i++) pages += program->values[i].pages;
    return kernel->kind != KERNEL_COMPUTE && pages > MANY_PAGES;
}

static const char **command_for(Call *call, const char *folder, const Launch *launch,
                                const Kernel *kernel) {
    const tl_tensix_options *options = call->options;
    size_t capacity = COMMON_FLAGS + FATAL_WARNINGS + MAX_OTHER_WORDS + kernel->define_count;
    Command command = {.pool = &call->pool};
    command.words = (const char **)sim_pool_alloc(&call->pool, capacity, sizeof *command.words);
    if (!command.words) return NULL;

    const Release *release = call->program->release;
    add(&command, "%s", options->compiler);
    for (size_t i = 0; i < COMMON_FLAGS; i++) add(&command, "%s", common_flags[i]);
    for (size_t i = 0; i < FATAL_WARNINGS; i++) add(&command, "-Werror=%s", fatal_warnings[i]);
    bool counts = call->timed && kernel->kind != KERNEL_COMPUTE; /* see tl/effort.h */
    add(&command, "-O%d", counts || is_worth_optimising(call->program, kernel));
    if (counts) {
        add(&command, "-DTL_COUNTS_EFFORT");
        add(&command, "-fsanitize=thread");
        add(&command, "-fsanitize-coverage=trace-pc");
    }
    add(&command, "-I%s", options->include_folder);
    add(&command, "-I%s/%s", options->include_folder, release->name);
    add(&command, "-include");
    add(&command, "%s/tl/kernel.h", options->include_folder);
    add(&command, "-DTL_METALIUM=%d", release->number);
    add(&command, "-DTL_PACKET_BYTES=%u", call->program->chip->packet_bytes);
    add(&command, "-D%s", call->program->chip->macro);
    if (kernel->kind != KERNEL_COMPUTE) add(&command, "-DTL_NOC_INDEX=%u", kernel->noc);

    uint32_t formats[MAX_BUFFERS];
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        formats[i] = launch->buffers[i].name ? launch->buffers[i].format->code : 0;
    add_list(&command, "TL_BUFFER_FORMATS", formats, MAX_BUFFERS);
    add_list(&command, "TL_COMPILE_ARGS", kernel->compile_args, kernel->compile_arg_count);
    for (size_t i = 0; i < kernel->define_count; i++) add(&command, "%s", kernel->defines[i]);
    add(&command, "%s", kernel->path);
    add(&command, "-o");
    call->libraries[kernel->number] = add(&command, "%s/%zu.so", folder, kernel->number);
    return command.failed ? NULL : command.words;
}

int sim_compile(Call *call, const char *folder) {
    const tl_tensix_options *options = call->options;
    const Program *program = call->program;
    if (access(options->include_folder, X_OK) != 0)
        return tl_fail(TL_ERROR_FILE, "%s: error: the simulator's headers are not there",
                       options->include_folder);
    size_t count = program->kernel_count;
    const char *const **commands =
        (const char *const **)sim_pool_alloc(&call->pool, count, sizeof *commands);
    call->libraries = (const char **)sim_pool_alloc(&call->pool, count, sizeof *call->libraries);
    if (!commands || !call->libraries) return sim_out_of_memory(call);

    for (size_t i = 0; i < program->launch_count; i++) {
        const Launch *launch = &program->launches[i];
        for (size_t k = 0; k < launch->kernel_count; k++) {
            const Kernel *kernel = &launch->kernels[k];
            commands[kernel->number] = command_for(call, folder, launch, kernel);
            if (!commands[kernel->number]) return sim_out_of_memory(call);
        }
    }
    return tl_os_run(count, commands);
}
