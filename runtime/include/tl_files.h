/* tl_files.h: tensors in .npy and safetensors files. See libtl(3). */
#ifndef TL_FILES_H
#define TL_FILES_H

#include "tl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Readers give aligned, row-major, native-endian tensors. Writers replace the file whole or leave
 * it as it was. A message names the file and the cause. */
int tl_npy_read(const char *path, tl_tensor *tensor);
int tl_npy_write(const char *path, const tl_tensor *tensor);

typedef struct tl_safetensors tl_safetensors;

int tl_safetensors_open(const char *path, tl_safetensors **file);
void tl_safetensors_close(tl_safetensors *file);
int64_t tl_safetensors_count(const tl_safetensors *file);
/* Names come in strcmp order. */
const char *tl_safetensors_name(const tl_safetensors *file, int64_t index);
/* A read-only tensor that lasts until the file is closed. */
int tl_safetensors_get(tl_safetensors *file, const char *name, const tl_tensor **tensor);
int tl_safetensors_write(const char *path, int64_t count, const char *const *names,
                         const tl_tensor *tensors);

#ifdef __cplusplus
}
#endif
#endif
