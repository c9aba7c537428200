#include "step.cuh"

__device__ float step(float x) {
  return 2.5F * x * (1 - x);
}
