/* thread.c: a RISC-V processor, as a coroutine that runs a compiled kernel. */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/tensix/machine.h"

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };
enum { MAX_CALLS = 100000000, MAX_LAUNCH_CALLS = 1000000000 };

/* A loaded kernel. Its threads share the code, and take turns to have their variables in place. */
struct Image {
    void (*start)(const tl_engine *, Thread *);
    uint8_t *variables;
    size_t size;
    Thread *owner;
};

static void enter(Thread *thread, const char *file, int line, const char *call) {
    thread->site = (Site){file, line, call};
    if (file == thread->own_site.file || strcmp(file, thread->kernel->path) == 0)
        thread->own_site = thread->site;
    RECORD(thread, EVENT_CALL);
    thread->machine->progressed = true;
    if (++thread->calls > MAX_CALLS)
        sim_fault(thread, "the kernel has made %d calls: is this an endless loop?", MAX_CALLS);
    if (++thread->machine->calls > MAX_LAUNCH_CALLS)
        sim_fault(thread, "the launch has made %d calls: is this an endless loop?",
                  MAX_LAUNCH_CALLS);
    sim_maybe_yield(thread);
}

static tl_effort *effort(Thread *thread) { return &thread->timeline.effort; }

static uint32_t argument(Thread *thread, int index, uint32_t common) {
    const Arguments *all = common ? &thread->kernel->common_args : &thread->kernel->runtime_args;
    if (index < 0 || (size_t)index >= all->count)
        sim_fault(thread, "%sruntime argument %d is not set: the kernel has %zu",
                  common ? "common " : "", index, all->count);
    const Argument *given = &all->items[index];
    const Machine *machine = thread->machine;
    if (!given->scalar) return given->per_core ? given->per_core[thread->place] : given->word;
    uint64_t bits = machine->call->bindings[given->scalar - machine->program->values].bits;
    return (uint32_t)(given->high ? bits >> 32 : bits);
}

/* Few kernels ask for this, so only then do their arguments go into L1. */
static uint32_t argument_address(Thread *thread, int index, uint32_t common) {
    const Kernel *kernel = thread->kernel;
    uint8_t *l1 = thread->core->l1;
    uint32_t *words =
        (uint32_t *)(l1 + FIRST_ARGUMENT_ADDRESS + (size_t)kernel->kind * ARGUMENT_BYTES);
    uint32_t *common_words = words + kernel->runtime_args.count;
    if (!thread->has_arguments_in_l1) {
        size_t end = FIRST_ARGUMENT_ADDRESS + KERNEL_KINDS * ARGUMENT_BYTES;
        if (mprotect(l1 + FIRST_SEMAPHORE_ADDRESS, end - FIRST_SEMAPHORE_ADDRESS,
                     PROT_READ | PROT_WRITE) != 0)
            sim_run_out_of_memory(thread->machine);
        memset(words, POISON_BYTE, ARGUMENT_BYTES);
        for (size_t i = 0; i < kernel->runtime_args.count; i++)
            words[i] = argument(thread, (int)i, false);
        for (size_t i = 0; i < kernel->common_args.count; i++)
            common_words[i] = argument(thread, (int)i, true);
        thread->has_arguments_in_l1 = true;
    }
    /* An empty list of arguments may start just past the last one. */
    if (index != 0) argument(thread, index - 1, common);
    return (uint32_t)(uintptr_t)((common ? common_words : words) + index);
}

static void fail(Thread *thread, const char *message) { sim_fault(thread, "%s", message); }

static uint32_t coordinate(Thread *thread, tl_axis axis) {
    Coordinate at = thread->core->at;
    if (axis >= TL_VIRTUAL_X) at = thread->machine->program->chip->virtual_coordinate(at);
    return axis == TL_LOGICAL_X || axis == TL_VIRTUAL_X ? at.x : at.y;
}

static void zone(Thread *thread, const char *name, uint32_t ends) {
    RECORD(thread, ends ? EVENT_ZONE_END : EVENT_ZONE_BEGIN, .name = name);
}

static const tl_engine engine = {
    .enter = enter,
    .effort = effort,
    .argument = argument,
    .argument_address = argument_address,
    .fail = fail,
    .coordinate = coordinate,
    .print = sim_print,
    .zone = zone,
    .reserve = sim_reserve,
    .push = sim_push,
    .wait = sim_wait,
    .pop = sim_pop,
    .write_address = sim_write_address,
    .read_address = sim_read_address,
    .read_word = sim_read_word,
    .page_address = sim_page_address,
    .local_address = sim_local_address,
    .core_address = sim_core_address,
    .read = sim_read,
    .write = sim_write,
    .multicast_address = sim_multicast_address,
    .multicast = sim_multicast,
    .increment = sim_increment,
    .semaphore_address = sim_semaphore_address,
    .semaphore_set = sim_semaphore_set,
    .semaphore_wait = sim_semaphore_wait,
    .poll = sim_poll,
    .barrier = sim_barrier,
    .startup = sim_startup,
    .configure = sim_configure,
    .reconfigure = sim_reconfigure,
    .fpu_init = sim_fpu_init,
    .fpu = sim_fpu,
    .fpu_uninit = sim_fpu_uninit,
    .sfpu_init = sim_sfpu_init,
    .sfpu = sim_sfpu,
    .dst = sim_dst,
    .pack = sim_pack,
    .widen_dst = sim_widen_dst,
    .pack_accumulate = sim_pack_accumulate,
};

typedef struct {
    const char *library;
    Image *image;
} Search;

static int find_variables(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const Search *search = context;
    if (strcmp(object->dlpi_name, search->library) != 0) return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        search->image->variables = (uint8_t *)(object->dlpi_addr + segment->p_vaddr);
        search->image->size = segment->p_memsz;
    }
    return 1;
}

Image *sim_load(Machine *machine, const Kernel *kernel) {
    Search search = {machine->call->libraries[kernel->number],
                     sim_alloc(machine, 1, sizeof(Image))};
    machine->progressed = true;
    machine->loading = kernel;
    void *library = dlopen(search.library, RTLD_NOW | RTLD_LOCAL);
    machine->loading = NULL;
    void *start = library ? dlsym(library, "tl_kernel_start") : NULL;
    if (!start) sim_fail(machine, "cannot load %s: %s", kernel->path, dlerror());
    memcpy((void *)&search.image->start, (const void *)&start, sizeof start);
    dl_iterate_phdr(find_variables, &search);
    if (!search.image->variables)
        sim_fail(machine, "cannot find the variables of %s", kernel->path);
    return search.image;
}

/* makecontext passes only ints, so the thread's address arrives in halves. */
static void run(unsigned high, unsigned low) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    Thread *thread = (Thread *)(uintptr_t)((uint64_t)high << 32 | low);
    thread->image->start(&thread->machine->engine, thread);
    if (thread->prospects) return;
    sim_finish_printing(thread);
    sim_finish_transfers(thread);
    sim_finish_sections(thread);
    thread->finished = true;
}

void sim_start(Thread *thread) {
    Machine *machine = thread->machine;
    const Image *image = thread->image;
    machine->engine = engine;
    thread->variables = memcpy(sim_alloc(machine, image->size, 1), image->variables, image->size);

    thread->stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread->stack == MAP_FAILED || mprotect(thread->stack, GUARD_BYTES, PROT_NONE) != 0)
        sim_run_out_of_memory(machine);
    getcontext(&thread->context);
    thread->context.uc_stack =
        (stack_t){.ss_sp = thread->stack + GUARD_BYTES, .ss_size = STACK_BYTES - GUARD_BYTES};
    thread->context.uc_link = &machine->scheduler;
    uint64_t address = (uintptr_t)thread;
    makecontext(&thread->context, (void (*)(void))run, 2, (unsigned)(address >> 32),
                (unsigned)address);
}

void sim_dispose(Thread *thread) {
    munmap(thread->stack, STACK_BYTES);
    free(thread->reads.items);
    free(thread->writes.items);
    free(thread->line.text);
}

static bool is_met(const Wait *wait) { return !wait->counter || *wait->counter >= wait->target; }

void sim_force(Thread *thread) {
    Image *image = thread->image;
    if (image->owner != thread) {
        if (image->owner) memcpy(image->owner->variables, image->variables, image->size);
        memcpy(image->variables, thread->variables, image->size);
        image->owner = thread;
    }
    thread->machine->progressed = true;
    thread->machine->running = thread;
    swapcontext(&thread->machine->scheduler, &thread->context);
    thread->machine->running = NULL;
}

bool sim_resume(Thread *thread) {
    if (thread->finished || !is_met(&thread->wait)) return false;
    sim_force(thread);
    return true;
}

void sim_yield(Thread *thread) {
    thread->wait = (Wait){0};
    thread->yielded = true;
    swapcontext(&thread->context, &thread->machine->scheduler);
}

void sim_abandon(Thread *thread) {
    setcontext(&thread->machine->scheduler);
    abort();
}

void sim_await(Thread *thread, Wait wait) {
    thread->wait = wait;
    if (!is_met(&wait)) swapcontext(&thread->context, &thread->machine->scheduler);
}
