#include "test/fuzz/harness/job.h"

#include "compiler/ir/interpret.h"
#include "runtime/os/os.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE_BYTES = 2048, SEVERAL_THREADS = 3 };

static FILE *open_part(Job *job, const char *suffix, const char *mode) {
    const char *path = arena_format(&job->cx->arena, "%s.%s", job->stem, suffix);
    FILE *file = fopen(path, mode);
    if (!file) internal_error("cannot open %s", path);
    return file;
}

static void read_line(Job *job, char line[LINE_BYTES]) {
    if (!fgets(line, LINE_BYTES, job->in)) internal_error("%s.in ends early", job->stem);
}

void job_open(Job *job, const char *stem) {
    *job = (Job){.cx = context_new(), .stem = stem};
    job->in = open_part(job, "in", "rb");
    job->out = open_part(job, "out", "ab");
    char line[LINE_BYTES], *rest;
    read_line(job, line);
    job->calls = (int)strtol(line, &rest, 10);
    job->runs_each_pass = strtol(rest, &rest, 10);
    job->is_native = strtol(rest, &rest, 10);
    job->guards_start = strtol(rest, &rest, 10);
    job->tuning_seed = strtoull(rest, &rest, 10);
    if (sscanf(rest, "%255s %255s %255s %255s", job->cpu, job->c_shape, job->skipped,
               job->faulty) != 4)
        internal_error("%s.in lacks a setting", stem);
    job->first_call = ftell(job->in);
}

void job_close(Job *job) {
    fclose(job->in);
    fclose(job->out);
    context_free(job->cx);
}

void job_record(Job *job, const char *kind, const char *text) {
    fprintf(job->out, "%s ", kind);
    for (; *text; text++) fputc(*text == '\n' ? '\r' : *text, job->out);
    fputc('\n', job->out);
    fflush(job->out);
}

void job_record_errors(Job *job, const char *kind) {
    Text text = {.arena = &job->cx->arena};
    diag_render(&job->cx->diagnostics, &text);
    job_record(job, kind, text_string(&text));
    job->cx->diagnostics.list.count = job->cx->diagnostics.error_count = 0;
}

bool job_lists(const Job *job, const char *list, const char *pass) {
    return strstr(list, arena_format(&job->cx->arena, ",%s,", pass));
}

const Source *job_source(Context *cx, const char *stem, const char *suffix) {
    const char *path = arena_format(&cx->arena, "%s.%s", stem, suffix);
    char *bytes;
    size_t size;
    if (tl_os_read(path, SIZE_MAX, &bytes, &size)) internal_error("%s", tl_last_error());
    const Source *source = source_new(&cx->arena, path, bytes, size);
    free(bytes);
    return source;
}

static size_t bytes_of(const tl_tensor *tensor) {
    return (size_t)tl_element_count(tensor) * (tensor->dtype.bits / 8);
}

/* Memory between two pages that fault, and against one of them. It lasts as long as the process. */
static void *guarded(const Job *job, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE))
        internal_error("out of memory");
    return start + page + (job->guards_start ? 0 : usable - bytes);
}

static tl_tensor read_tensor(Job *job, tl_dtype dtype) {
    char line[LINE_BYTES], *rest;
    read_line(job, line);
    tl_tensor tensor = {.device = {TL_CPU, 0}, .dtype = dtype};
    tensor.ndim = (int32_t)strtol(line, &rest, 10);
    tensor.shape = arena_array(&job->cx->arena, TL_MAX_RANK, sizeof(int64_t));
    for (int32_t axis = 0; axis < tensor.ndim; axis++) tensor.shape[axis] = strtol(rest, &rest, 10);
    tensor.data = guarded(job, bytes_of(&tensor));
    if (fread(tensor.data, 1, bytes_of(&tensor), job->in) != bytes_of(&tensor))
        internal_error("%s.in ends early", job->stem);
    return tensor;
}

static void record_tensor(Job *job, const tl_tensor *tensor) {
    fprintf(job->out, "tensor %s", tl_dtype_name(tensor->dtype));
    for (int32_t axis = 0; axis < tensor->ndim; axis++)
        fprintf(job->out, " %" PRId64, tensor->shape[axis]);
    fputc('\n', job->out);
    if (bytes_of(tensor)) fwrite(tensor->data, 1, bytes_of(tensor), job->out);
}

static bool call_native(Job *job, const tl_signature *signature, tl_tensor *tensors,
                        PackedEntry *entry) {
    void **arguments = (void **)arena_array(&job->cx->arena, signature->count, sizeof(void *));
    for (int32_t i = 0; i < signature->count; i++) {
        const tl_parameter *parameter = &signature->parameters[i];
        if (!parameter->rank && parameter->role == TL_RESULT &&
            tl_alloc(&tensors[i], parameter->dtype, 0, NULL))
            internal_error("%s", tl_last_error());
        arguments[i] = parameter->rank ? &tensors[i] : tensors[i].data;
    }
    if (entry(arguments) == TL_OK) return true;
    diag_error(&job->cx->diagnostics, (Loc){0}, "%s", tl_last_error());
    return false;
}

void job_run(Job *job, Node *function, PackedEntry *entry) {
    Context *cx = job->cx;
    tl_signature signature = function_signature(cx, function);
    fseek(job->in, job->first_call, SEEK_SET);
    for (int call = 0; call < job->calls; call++) {
        tl_tensor *tensors = arena_array(&cx->arena, signature.count, sizeof *tensors);
        for (int32_t i = 0; i < signature.count; i++)
            if (signature.parameters[i].role != TL_RESULT)
                tensors[i] = read_tensor(job, signature.parameters[i].dtype);
        job_record(job, "call", arena_format(&cx->arena, "%d", call));
        int64_t peak_bytes;
        bool ran = entry ? call_native(job, &signature, tensors, entry)
                         : interpret(cx, function, tensors, &peak_bytes);
        if (!ran) job_record_errors(job, "failed");
        for (int32_t i = 0; ran && i < signature.count; i++)
            if (signature.parameters[i].role != TL_INPUT) record_tensor(job, &tensors[i]);
    }
    fflush(job->out);
}

/* All ones is a NaN in every float type, so a read of what was never written shows. */
static void *allocate_poisoned(void *job, size_t size, size_t alignment) {
    size = (size + alignment - 1) / alignment * alignment;
    return memset(guarded(job, size), 0xff, size);
}

static void keep(void *context, void *memory) {
    (void)context;
    (void)memory;
}

void job_run_native(Job *job, const char *target, Node *function, PackedEntry *entry) {
    tl_set_allocator(&(tl_allocator){allocate_poisoned, keep, job});
    job_record(job, "stage", target);
    tl_set_threads(1);
    job_run(job, function, entry);
    job_record(job, "stage", arena_format(&job->cx->arena, "%s on threads", target));
    tl_set_threads(SEVERAL_THREADS);
    job_run(job, function, entry);
    tl_set_allocator(NULL);
}
