#pragma once

#include <tl/compute.h>

TL_WITH_SCALAR(elu)
