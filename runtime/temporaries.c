/* temporaries.c: memory whose size depends on data. The frame lists it, so that code which fails
 * can simply return. */
#include "runtime/error.h"
#include "runtime/frame.h"
#include "runtime/memory.h"
#include "runtime/tensor.h"

typedef struct tl_temporary {
    _Alignas(TL_ALIGNMENT) struct tl_temporary *older;
    struct tl_temporary *newer;
    int64_t bytes;
} tl_temporary;

void *tl_frame_allocate(tl_frame *frame, const char *location, int64_t element_bytes, int64_t rank,
                        const int64_t *shape) {
    int64_t bytes = tl_shape_bytes((tl_dtype){.bits = 8 * element_bytes}, (int32_t)rank, shape);
    tl_temporary *temporary =
        bytes < 0 ? NULL : tl_memory_allocate((int64_t)sizeof *temporary + (bytes ? bytes : 1));
    if (!temporary) {
        tl_fail(TL_ERROR_MEMORY, "%s: error: there is not enough memory for a tensor of shape %s",
                location, tl_shape_format((int32_t)rank, shape).text);
        tl_frame_note_failure(frame, TL_ERROR_MEMORY);
        return NULL;
    }
    tl_temporaries *all = &frame->temporaries;
    pthread_mutex_lock(&all->lock);
    *temporary = (tl_temporary){.older = all->newest, .bytes = bytes};
    if (all->newest) all->newest->newer = temporary;
    all->newest = temporary;
    all->bytes += bytes;
    if (all->bytes > all->peak_bytes) all->peak_bytes = all->bytes;
    pthread_mutex_unlock(&all->lock);
    return temporary + 1;
}

void tl_frame_release(tl_frame *frame, void *temporary) {
    tl_temporary *header = (tl_temporary *)temporary - 1;
    tl_temporaries *all = &frame->temporaries;
    pthread_mutex_lock(&all->lock);
    if (header->older) header->older->newer = header->newer;
    *(header->newer ? &header->newer->older : &all->newest) = header->older;
    all->bytes -= header->bytes;
    pthread_mutex_unlock(&all->lock);
    tl_memory_release(header);
}

void tl_temporaries_close(tl_frame *frame) {
    while (frame->temporaries.newest) tl_frame_release(frame, frame->temporaries.newest + 1);
    pthread_mutex_destroy(&frame->temporaries.lock);
}
