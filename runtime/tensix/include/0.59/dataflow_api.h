#pragma once

#include <tl/dataflow.h>

TL_PAGE_READER(noc_async_read_page, InterleavedAddrGen<true>)
