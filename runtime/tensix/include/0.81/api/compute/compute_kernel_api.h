#pragma once

#include <tl/compute/compute_kernel_api.h>

TL_FLAGGED(log, false)
TL_FLAGGED(expm1, false)
TL_FLAGGED(tanh, false)
TL_WITH_SCALAR(power)
TL_WITH_SCALAR(log_with_base)

TL_SFPU_INIT(power_iterative_tile)
TL_WITH_INTEGER_CALL(power_iterative, uint32_t)
