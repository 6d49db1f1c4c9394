#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(binop_with_scalar_tile)
TL_WITH_SCALAR_CALL(add_unary)
TL_WITH_SCALAR_CALL(sub_unary)
TL_WITH_SCALAR_CALL(rsub_unary)
TL_WITH_SCALAR_CALL(mul_unary)

// This multiplies: its scalar is the reciprocal of the divisor.
TL_WITH_SCALAR_CALL(div_unary)
