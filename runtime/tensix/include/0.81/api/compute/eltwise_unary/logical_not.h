#pragma once

#include <tl/compute.h>

TL_SFPU_INIT(logical_not_tile)
template <DataFormat format> TL_UNARY_CALL(logical_not)
