#pragma once

// How many numbers below n are multiples of `divisor`, counted on the GPU.
int count_multiples(int n, int divisor);
