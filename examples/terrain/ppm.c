/* The C side of main.tl's extern: saves a picture in the PPM format. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tl.h>

void write_ppm(const char *path, const tl_tensor *picture) {
    const size_t height = picture->shape[0], width = picture->shape[1];
    FILE *file = fopen(path, "wb");
    bool written = file && fprintf(file, "P6\n%zu %zu\n255\n", width, height) > 0 &&
                   fwrite(picture->data, 3, width * height, file) == width * height;
    if (file && fclose(file) != 0) written = false;
    if (written) return;

    char message[512];
    snprintf(message, sizeof message, "cannot write %s: %s", path, strerror(errno));
    tl_raise(message);
}
