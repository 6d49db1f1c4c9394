// Every kernel has DeviceZoneScopedN already.
#pragma once
