#pragma once

#include <tl/compute/binop_with_scalar.h>
