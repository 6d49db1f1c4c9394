#pragma once

#include <compute_kernel_api/common.h>
#include <tl/compute/eltwise_unary.h>
