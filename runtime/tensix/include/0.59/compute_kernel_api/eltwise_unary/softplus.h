#pragma once

#include <tl/compute/softplus.h>
