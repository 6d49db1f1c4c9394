#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(rounding_op_tile)
TL_UNARY_CALL(floor)
TL_UNARY_CALL(ceil)
TL_UNARY_CALL(trunc)
TL_WITH_INTEGER_CALL(round, int32_t) // to that many decimals
