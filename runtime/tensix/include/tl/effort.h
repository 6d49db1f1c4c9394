// effort.h: counts what a reader or a writer does between its calls. For a timed run the compiler
// is told to call these, as it would a sanitiser, at each basic block and each use of memory.
#pragma once

#ifdef __clang__
#define TL_UNCOUNTED __attribute__((no_sanitize("thread", "coverage")))
#else
#define TL_UNCOUNTED __attribute__((no_sanitize("thread"), no_sanitize_coverage))
#endif
#define TL_HOOK extern "C" TL_UNCOUNTED __attribute__((used)) void

namespace tl {
// Constructors run before any thread has its own.
static tl_effort unclaimed_effort;
static tl_effort *effort = &unclaimed_effort;

// The stack and the variables are in private RAM, and here at addresses of more than 32 bits.
TL_UNCOUNTED static void count_load(const void *address, size_t bytes) {
    if (uintptr_t(address) > UINT32_MAX) return;
    effort->loads += (bytes + 3) / 4;
    for (size_t i = 0; i < bytes; i += 4) {
        const uint8_t *word = static_cast<const uint8_t *>(address) + i;
        if (word[0] == TL_UNCOMPUTED_BYTE && word[i + 1 < bytes] == TL_UNCOMPUTED_BYTE)
            effort->may_have_read_results = 1;
    }
}

TL_UNCOUNTED static void count_store(const void *address, size_t bytes) {
    if (uintptr_t(address) <= UINT32_MAX) effort->stores += (bytes + 3) / 4;
}
} // namespace tl

TL_HOOK __sanitizer_cov_trace_pc() { tl::effort->blocks++; }

#define TL_ACCESS_HOOKS(prefix, bytes)                                             \
    TL_HOOK prefix##read##bytes(void *address) { tl::count_load(address, bytes); } \
    TL_HOOK prefix##write##bytes(void *address) { tl::count_store(address, bytes); }
TL_ACCESS_HOOKS(__tsan_, 1)
TL_ACCESS_HOOKS(__tsan_, 2)
TL_ACCESS_HOOKS(__tsan_, 4)
TL_ACCESS_HOOKS(__tsan_, 8)
TL_ACCESS_HOOKS(__tsan_, 16)
TL_HOOK __tsan_read_range(void *address, long bytes) { tl::count_load(address, bytes); }
TL_HOOK __tsan_write_range(void *address, long bytes) { tl::count_store(address, bytes); }

TL_HOOK __tsan_init() {}
TL_HOOK __tsan_func_entry(void *) {}
TL_HOOK __tsan_func_exit(void *) {}
TL_HOOK __tsan_vptr_update(void *, void *) {}
TL_HOOK __tsan_atomic_thread_fence(int) {}

#ifdef __clang__
TL_ACCESS_HOOKS(__tsan_unaligned_, 2)
TL_ACCESS_HOOKS(__tsan_unaligned_, 4)
TL_ACCESS_HOOKS(__tsan_unaligned_, 8)
TL_ACCESS_HOOKS(__tsan_unaligned_, 16)
TL_HOOK __tsan_vptr_read(void *) {}
TL_HOOK __tsan_memmove(void *to, const void *from, size_t bytes) {
    tl::count_load(from, bytes);
    tl::count_store(to, bytes);
    extern void *plain_memmove(void *, const void *, size_t) __asm__("memmove");
    plain_memmove(to, from, bytes);
}
TL_HOOK __tsan_memcpy(void *to, const void *from, size_t bytes) { __tsan_memmove(to, from, bytes); }
TL_HOOK __tsan_memset(void *to, int byte, size_t bytes) {
    tl::count_store(to, bytes);
    extern void *plain_memset(void *, int, size_t) __asm__("memset");
    plain_memset(to, byte, bytes);
}
#endif
