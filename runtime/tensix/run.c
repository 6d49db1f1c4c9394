/* run.c: one call of a program, from its arguments to its results. */
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/os/os.h"
#include "runtime/tensix/host.h"

typedef struct {
    const Program *program;
    const tl_tensix_options *options;
    bool timed;
    Profile *profile;
    tl_tensix_stats stats;
} Request;

/* tl_call hands its body nothing of the caller's but the arguments. */
static _Thread_local Request *request;

/* Without arithmetic, a kernel that reads a result faults. So any fault calls for a second try. */
static int simulate(Call *call, tl_frame *frame) {
    int status = sim_run_isolated(call, &request->stats);
    if (status == TL_OK || !call->skips_arithmetic) return status;
    call->skips_arithmetic = false;
    sim_unbind(call);
    status = sim_upload(call, frame);
    return status == TL_OK ? sim_run_isolated(call, &request->stats) : status;
}

static int compile_and_simulate(Call *call, tl_frame *frame) {
    char *folder = NULL;
    int status = tl_os_temporary_folder(&folder);
    if (status != TL_OK) return status;
    status = sim_compile(call, folder);
    if (status == TL_OK) status = simulate(call, frame);
    tl_os_remove_tree(folder);
    free(folder);
    return status;
}

static int body(tl_frame *frame) {
    Call call = {.program = request->program,
                 .options = request->options,
                 .timed = request->timed,
                 .profile = request->profile,
                 .skips_arithmetic = request->profile};
    int status = sim_upload(&call, frame);
    if (status == TL_OK) status = compile_and_simulate(&call, frame);
    if (status == TL_OK && !call.profile) status = sim_download(&call, frame);
    sim_unbind(&call);
    sim_pool_free(&call.pool);
    return status;
}

static int call_for(Request current, void *const *arguments, tl_tensix_stats *stats) {
    current.timed = stats;
    request = &current;
    int status = tl_call(&current.program->signature, body, arguments);
    request = NULL;
    if (stats) *stats = current.stats;
    return status;
}

int tl_tensix_run(const tl_tensix_program *program, const tl_tensix_options *options,
                  void *const *arguments, tl_tensix_stats *stats) {
    return call_for((Request){.program = program, .options = options}, arguments, stats);
}

int sim_profile(const tl_tensix_program *program, const tl_tensix_options *options,
                void *const *arguments, tl_tensix_stats *stats, Profile **profile) {
    void *shared = mmap(NULL, PROFILE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED) return sim_out_of_memory(&(Call){.program = program});
    *profile = shared;
    return call_for((Request){.program = program, .options = options, .profile = shared}, arguments,
                    stats);
}

void sim_free_profile(Profile *profile) {
    if (profile) munmap(profile, PROFILE_BYTES);
}
