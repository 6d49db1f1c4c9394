#pragma once

#include <tl/compute.h>

TL_UNARY(relu)
TL_WITH_SCALAR(relu_min)
TL_WITH_SCALAR(relu_max)
TL_WITH_SCALAR(leaky_relu)
