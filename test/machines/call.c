/* call.c: calls a packed entry point, which the linker has named `entry`, on the tensors of
 * standard input, and prints them all again. Each is a Header, then its bytes. */
#include <tl.h>

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 64 };

typedef struct {
    int64_t code, bits, rank, bytes; /* no bytes follow for a result, which has -1 */
    int64_t shape[TL_MAX_RANK];
} Header;

int entry(void *const *arguments);

/* Reading past the end is a fault. qemu 7 reads all the lanes of x86's masked loads. */
static void *before_a_guard(size_t bytes) {
#ifdef __x86_64__
    bytes += 128;
#endif
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t room = (bytes / page + 1) * page;
    char *start = mmap(NULL, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE)) _exit(2);
    return start + room - bytes;
}

int main(void) {
    static Header headers[MOST_ARGUMENTS];
    static tl_tensor tensors[MOST_ARGUMENTS];
    static void *arguments[MOST_ARGUMENTS];
    int count = 0;
    for (; count < MOST_ARGUMENTS && fread(headers + count, sizeof(Header), 1, stdin); count++) {
        Header *h = headers + count;
        if (h->bytes >= 0 || !h->rank) {
            size_t bytes = (size_t)(h->rank ? h->bytes : h->bits / 8);
            tl_dtype dtype = {(uint8_t)h->code, (uint8_t)h->bits, 1};
            tensors[count] = (tl_tensor){
                before_a_guard(bytes), {TL_CPU, 0}, (int32_t)h->rank, dtype, .shape = h->shape};
        }
        if (h->bytes > 0 && !fread(tensors[count].data, (size_t)h->bytes, 1, stdin)) return 2;
        arguments[count] = h->rank ? (void *)&tensors[count] : tensors[count].data;
    }
    int status = entry(arguments);
    if (status) {
        fprintf(stderr, "%s\n", tl_last_error());
        return status == TL_ERROR_CPU ? 3 : 1;
    }
    for (int i = 0; i < count; i++) {
        Header *h = headers + i;
        h->bytes = h->bits / 8;
        for (int axis = 0; axis < h->rank; axis++) {
            h->shape[axis] = tensors[i].shape[axis];
            h->bytes *= h->shape[axis];
        }
        fwrite(h, sizeof *h, 1, stdout);
        if (h->bytes) fwrite(tensors[i].data, (size_t)h->bytes, 1, stdout);
    }
    return 0;
}
