/* results.c: after the last launch, looks for poison in what the host will read, and says which
 * write put it there. */
#include "runtime/tensix/machine.h"

/* Outlasts its launch, unlike the thread. */
struct LastWrite {
    const Launch *launch; /* null for a page that no kernel has written */
    const Kernel *kernel;
    Role role;
    Coordinate core;
    Site site, own_site;
    const char *source;
};

void sim_watch_results(Machine *machine) {
    const Program *program = machine->program;
    machine->last_writes =
        (LastWrite **)sim_pool_alloc(&machine->lasting, program->value_count, sizeof(LastWrite *));
    if (!machine->last_writes) sim_run_out_of_memory(machine);
    for (int32_t i = 0; i < program->signature.count; i++) {
        if (program->values[i].role == TL_INPUT) continue;
        machine->last_writes[i] =
            sim_pool_alloc(&machine->lasting, (size_t)program->values[i].pages, sizeof(LastWrite));
        if (!machine->last_writes[i]) sim_run_out_of_memory(machine);
    }
}

void sim_note_write(const Thread *thread, const Value *tensor, size_t page, const char *source) {
    const Machine *machine = thread->machine;
    LastWrite *writes = machine->last_writes[tensor - machine->program->values];
    if (!writes) return;
    writes[page] = (LastWrite){machine->launch, thread->kernel,   thread->role, thread->core->at,
                               thread->site,    thread->own_site, source};
}

static _Noreturn void blame(Machine *machine, const LastWrite *write, const char *element) {
    if (!write->launch) sim_fail(machine, "%s was never written", element);
    Core *core = sim_alloc(machine, 1, sizeof *core);
    core->at = write->core;
    machine->launch = write->launch;
    machine->citations = NULL;
    sim_fault(&(Thread){.machine = machine,
                        .core = core,
                        .role = write->role,
                        .kernel = write->kernel,
                        .site = write->site,
                        .own_site = write->own_site},
              "%s was never written, or depends on padding or on memory that nothing wrote; the "
              "last write to its page is this %s from '%s' (a NaN with all its high bits set, as "
              "from bitcast, looks the same)",
              element, write->site.call, write->source);
}

void sim_check_results(Machine *machine) {
    const Program *program = machine->program;
    for (int32_t i = 0; i < program->signature.count; i++) {
        const Value *tensor = &program->values[i];
        for (int64_t page = 0; tensor->role != TL_INPUT && page < tensor->pages; page++) {
            const LastWrite *write = &machine->last_writes[i][page];
            if (!write->launch && tensor->role == TL_REF) continue;
            int64_t index = sim_find_poison(machine->call, i, page, write->launch != NULL);
            if (index < 0) continue;
            blame(machine, write,
                  sim_text(machine, "%s%s", tensor->name, sim_subscripts(tensor, index).text));
        }
    }
}
