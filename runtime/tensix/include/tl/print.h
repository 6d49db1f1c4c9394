// print.h: what the two spellings of DPRINT share.
#pragma once

namespace tl {
inline tl_printed printed(const char *text) { return {TL_PRINT_TEXT, 0, 0, text}; }
inline tl_printed printed(float value) { return {TL_PRINT_FLOAT, 0, value}; }
inline tl_printed printed(double value) { return {TL_PRINT_FLOAT, 0, value}; }
template <typename Integer> inline tl_printed printed(Integer value) {
    return {Integer(-1) < Integer(0) ? TL_PRINT_SIGNED : TL_PRINT_UNSIGNED, int64_t(value)};
}

template <typename... Values>
inline void print(Site at, tl_printer only, const char *format, Values... values) {
    const tl_printed all[] = {printed(values)..., {}};
    engine->print(enter(at, "DPRINT"), only, format, all, sizeof...(values));
}
} // namespace tl
