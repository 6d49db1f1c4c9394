#pragma once

#include <tl/compute.h>

TL_BINARY(add_binary)
TL_BINARY(sub_binary)
TL_BINARY(rsub_binary)
TL_BINARY(mul_binary)
TL_BINARY(div_binary)
TL_BINARY(power_binary)
