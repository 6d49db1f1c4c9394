// Every kernel has ASSERT already.
#pragma once
