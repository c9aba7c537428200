#pragma once

// One step of the logistic map.
__device__ float step(float x);
