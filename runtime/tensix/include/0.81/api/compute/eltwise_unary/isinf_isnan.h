#pragma once

#include <tl/compute.h>

TL_UNARY(isnan)
TL_UNARY(isinf)
TL_UNARY(isposinf)
TL_UNARY(isneginf)
TL_UNARY(isfinite)
