#pragma once

namespace ckernel {
// Reverse puts the first operand in SrcB, as a matmul does.
enum class SrcOrder { Regular, Reverse };
} // namespace ckernel
