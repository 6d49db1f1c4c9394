#pragma once

#include <api/tensor/tensor_accessor.h>
#include <tl/dataflow.h>

template <typename Pages> TL_PAGE_READER(noc_async_read_page, Pages)

// No size means the whole page.
template <typename Pages>
inline void noc_async_write_page(uint32_t page, const Pages &pages, uint32_t from,
                                 uint32_t bytes = 0, uint32_t offset = 0, TL_NOC) {
    const uint64_t to = pages.get_noc_addr(page, offset, noc, at);
    TL_CALL(write, from, to, bytes ? bytes : pages.page_size, noc);
}

template <typename Layout> TL_PAGE_READER(noc_async_read_tile, TensorAccessor<Layout>)
template <typename Layout> TL_PAGE_WRITER(noc_async_write_tile, TensorAccessor<Layout>)

inline void noc_semaphore_inc_multicast(uint64_t to, uint32_t amount, uint32_t num_dests, TL_NOC) {
    const tl_multicast how = {num_dests};
    TL_CALL(increment, to, amount, &how, noc);
}
