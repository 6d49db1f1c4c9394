/* run.c: one call of a program, from its arguments to its results. */
#include <stdlib.h>

#include "runtime/os/os.h"
#include "runtime/tensix/host.h"

typedef struct {
    const Program *program;
    const tl_tensix_options *options;
    bool timed;
    tl_tensix_stats stats;
} Request;

/* tl_call hands its body nothing of the caller's but the arguments. */
static _Thread_local Request *request;

static int compile_and_simulate(Call *call) {
    char *folder = NULL;
    int status = tl_os_temporary_folder(&folder);
    if (status != TL_OK) return status;
    status = sim_compile(call, folder);
    if (status == TL_OK) status = sim_run_isolated(call, &request->stats);
    tl_os_remove_tree(folder);
    free(folder);
    return status;
}

static int body(tl_frame *frame) {
    Call call = {.program = request->program, .options = request->options, .timed = request->timed};
    int status = sim_upload(&call, frame);
    if (status == TL_OK) status = compile_and_simulate(&call);
    if (status == TL_OK) status = sim_download(&call, frame);
    sim_unbind(&call);
    sim_pool_free(&call.pool);
    return status;
}

int tl_tensix_run(const tl_tensix_program *program, const tl_tensix_options *options,
                  void *const *arguments, tl_tensix_stats *stats) {
    Request current = {.program = program, .options = options, .timed = stats};
    request = &current;
    int status = tl_call(&program->signature, body, arguments);
    request = NULL;
    if (stats) *stats = current.stats;
    return status;
}
