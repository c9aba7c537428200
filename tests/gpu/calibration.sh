#!/usr/bin/env bash
# The calibration finds 2% more work, and no change between identical builds.
source "$(dirname "$0")/../cli/lib.sh"

needs_gpu

exits 0 cubench doctor --calibrate
holds stdout "Every verdict was right"
