#pragma once

#include <tl/compute.h>

TL_UNARY(sin)
TL_UNARY(cos)
TL_UNARY(tan)
