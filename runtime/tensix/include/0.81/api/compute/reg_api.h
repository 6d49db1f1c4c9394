#pragma once

#include <tl/compute/reg_api.h>
