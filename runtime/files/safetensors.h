/* safetensors.h: the format. A 64-bit length leads to a JSON header,
 *   {"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {...}}
 * and the tensors cover the bytes after it exactly. */
#ifndef TL_SAFETENSORS_H
#define TL_SAFETENSORS_H

#include "tl_files.h"

#define TL_METADATA_KEY "__metadata__"

/* The format's own limit. */
enum { TL_SAFETENSORS_MAX_HEADER = 100000000 };

static const struct {
    const char *name;
    tl_dtype dtype;
} tl_safetensors_types[] = {
    {"BOOL", {TL_BOOL, 8, 1}},
    {"I8", {TL_INT, 8, 1}},
    {"I16", {TL_INT, 16, 1}},
    {"I32", {TL_INT, 32, 1}},
    {"I64", {TL_INT, 64, 1}},
    {"U8", {TL_UINT, 8, 1}},
    {"U16", {TL_UINT, 16, 1}},
    {"U32", {TL_UINT, 32, 1}},
    {"U64", {TL_UINT, 64, 1}},
    {"F8_E4M3", {TL_FLOAT8_E4M3, 8, 1}},
    {"F8_E5M2", {TL_FLOAT8_E5M2, 8, 1}},
    {"F16", {TL_FLOAT, 16, 1}},
    {"BF16", {TL_BFLOAT, 16, 1}},
    {"F32", {TL_FLOAT, 32, 1}},
    {"F64", {TL_FLOAT, 64, 1}},
};
enum { TL_SAFETENSORS_TYPE_COUNT = sizeof tl_safetensors_types / sizeof *tl_safetensors_types };

/* As tl_safetensors_get, but in the file even if unaligned, where the CPU can read it so. */
int tl_safetensors_view(tl_safetensors *file, const char *name, tl_tensor *view);
void tl_safetensors_preload(tl_safetensors *file);
/* Gives back the resident pages of one tensor, or for null of the file. They stay readable. */
void tl_safetensors_trim(tl_safetensors *file, const tl_tensor *tensor);

#endif
