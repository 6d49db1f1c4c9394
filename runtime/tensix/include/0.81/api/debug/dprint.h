#pragma once

#include <tl/print.h>

namespace tl {
template <> inline tl_printed printed(bool value) { return printed(value ? "true" : "false"); }
} // namespace tl

// DPRINT("x={} at {:#x}\n", x, address)
#define TL_PRINT(only, format, ...) tl::print({__FILE__, __LINE__}, only, "" format, ##__VA_ARGS__)
#define DPRINT(...) TL_PRINT(TL_ON_ALL, __VA_ARGS__)
#define DPRINT_UNPACK(...) TL_PRINT(TL_ON_UNPACK, __VA_ARGS__)
#define DPRINT_MATH(...) TL_PRINT(TL_ON_MATH, __VA_ARGS__)
#define DPRINT_PACK(...) TL_PRINT(TL_ON_PACK, __VA_ARGS__)
#define DPRINT_DATA0(...) TL_PRINT(TL_ON_NOC_0, __VA_ARGS__)
#define DPRINT_DATA1(...) TL_PRINT(TL_ON_NOC_1, __VA_ARGS__)
