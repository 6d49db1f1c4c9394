/* dlpack.h: the parts of DLPack 1.3's binary interface that pass a tensor's ownership. Debian's
 * header is older than all but the first. */
#ifndef TLC_PYTHON_DLPACK_H
#define TLC_PYTHON_DLPACK_H

#include "tl.h"

#define LEGACY_CAPSULE "dltensor"
#define VERSIONED_CAPSULE "dltensor_versioned"
#define EXCHANGE_CAPSULE "dlpack_exchange_api"

enum { DLPACK_MAJOR = 1, DLPACK_MINOR = 1 }; /* the first version that has 8-bit floats */
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPY = 2 };

typedef struct LegacyTensor {
    tl_tensor tensor;
    void *context;
    void (*release)(struct LegacyTensor *);
} LegacyTensor;

typedef struct VersionedTensor {
    uint32_t major, minor;
    void *context;
    void (*release)(struct VersionedTensor *);
    uint64_t flags;
    tl_tensor tensor;
} VersionedTensor;

/* What an array's type may offer in place of __dlpack__, to spare a call into Python. */
typedef struct Exchange {
    uint32_t major, minor;
    const struct Exchange *older;
    void (*unused_allocator)(void);
    int (*from_object)(void *object, VersionedTensor **tensor);
    int (*to_object)(VersionedTensor *tensor, void **object);
} Exchange;

#endif
