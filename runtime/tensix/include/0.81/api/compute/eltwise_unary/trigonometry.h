#pragma once

#include <tl/compute.h>

TL_UNARY(sin)
TL_UNARY(cos)
TL_UNARY(tan)
TL_UNARY(asin)
TL_UNARY(acos)
TL_UNARY(atan)
TL_UNARY(sinh)
TL_UNARY(cosh)
TL_UNARY(asinh)
TL_UNARY(acosh)
TL_UNARY(atanh)
