#pragma once

#include <api/compute/common.h>
#include <tl/compute/eltwise_unary.h>

#include "../tile_move_copy.h"
