#pragma once

#include <tl/compute.h>

TL_UNARY(eqz)
TL_UNARY(nez)
TL_UNARY(ltz)
TL_UNARY(lez)
TL_UNARY(gtz)
TL_UNARY(gez)
TL_WITH_SCALAR(unary_eq)
TL_WITH_SCALAR(unary_ne)
TL_WITH_SCALAR(unary_lt)
TL_WITH_SCALAR(unary_le)
TL_WITH_SCALAR(unary_gt)
TL_WITH_SCALAR(unary_ge)
