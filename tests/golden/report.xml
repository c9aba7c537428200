<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cubench" tests="11" failures="2" errors="0">
<testsuite name="compile" tests="2" failures="0" errors="0" skipped="0">
<testcase classname="compile.scan" name="scan.cu [nvcc-13.0]"><system-out>baseline; cpu_time 4.00 s; from the cache</system-out></testcase>
<testcase classname="compile.scan" name="scan.cu [clang-22]"><system-out>undecided; cpu_time 3.00 s; -25%</system-out></testcase>
<system-out>clang-22 against nvcc-13.0: run time +3.1% [2.7, 3.4] over 2 common cases, 1 wrong, 1 slower, 1 same; compile time about -25% (spread ±3%, from the cache); kernels: 1 different (1 worse)
Warning: clang-22 uses CUDA 12.9, nvcc-13.0 uses 13.0
Measured on Some GPU, driver 580.1.
clang-22: clang 22.1.0, flags (before translation from nvcc's) '-DNAME=a b'.
Run times are medians of 9 rounds, each a fresh process, timed by CUPTI's GPU timestamps. Their intervals all hold at once with 96% confidence.
Compile times are medians of 3 rounds; ± is half their range. Their intervals all hold at once with 99% confidence.
Worse and better are how a kernel's code looks; only a run time tells what that costs.
Changes are against nvcc-13.0; same means an interval within ±1%, and faster or slower any other that is wholly beyond ±0.25%.</system-out>
</testsuite>
<testsuite name="code" tests="2" failures="0" errors="0" skipped="0">
<testcase classname="code.scan" name="void grade&lt;float&gt;(Table const*) [nvcc-13.0]"><system-out>baseline</system-out></testcase>
<testcase classname="code.scan" name="void grade&lt;float&gt;(Table const*) [clang-22]"><system-out>different; stack 0 → 544 B</system-out></testcase>
<system-out>clang-22 against nvcc-13.0: run time +3.1% [2.7, 3.4] over 2 common cases, 1 wrong, 1 slower, 1 same; compile time about -25% (spread ±3%, from the cache); kernels: 1 different (1 worse)
Warning: clang-22 uses CUDA 12.9, nvcc-13.0 uses 13.0
Measured on Some GPU, driver 580.1.
clang-22: clang 22.1.0, flags (before translation from nvcc's) '-DNAME=a b'.
Run times are medians of 9 rounds, each a fresh process, timed by CUPTI's GPU timestamps. Their intervals all hold at once with 96% confidence.
Compile times are medians of 3 rounds; ± is half their range. Their intervals all hold at once with 99% confidence.
Worse and better are how a kernel's code looks; only a run time tells what that costs.
Changes are against nvcc-13.0; same means an interval within ±1%, and faster or slower any other that is wholly beyond ±0.25%.</system-out>
</testsuite>
<testsuite name="runtime" tests="6" failures="1" errors="0" skipped="0">
<testcase classname="runtime.scan" name="steady [nvcc-13.0]"><system-out>baseline; time 100 µs</system-out></testcase>
<testcase classname="runtime.scan" name="steady [clang-22]"><system-out>same; time 100 µs; +0.1% [-0.2, 0.4]</system-out></testcase>
<testcase classname="runtime.scan" name="slow [nvcc-13.0]"><system-out>baseline; time 100 µs</system-out></testcase>
<testcase classname="runtime.scan" name="slow [clang-22]"><system-out>slower; time 106 µs; +6.1% [5.8, 6.4]; 128-bit loads became 32-bit</system-out></testcase>
<testcase classname="runtime.scan" name="=&lt;b&gt;|a_b_%&quot;中&quot;\x1b[0m [nvcc-13.0]"><system-out>baseline; time 100 µs</system-out></testcase>
<testcase classname="runtime.scan" name="=&lt;b&gt;|a_b_%&quot;中&quot;\x1b[0m [clang-22]"><failure message="wrong; element 7 is 3, not 4">wrong; element 7 is 3, not 4</failure></testcase>
<system-out>clang-22 against nvcc-13.0: run time +3.1% [2.7, 3.4] over 2 common cases, 1 wrong, 1 slower, 1 same; compile time about -25% (spread ±3%, from the cache); kernels: 1 different (1 worse)
Warning: clang-22 uses CUDA 12.9, nvcc-13.0 uses 13.0
Measured on Some GPU, driver 580.1.
clang-22: clang 22.1.0, flags (before translation from nvcc's) '-DNAME=a b'.
Run times are medians of 9 rounds, each a fresh process, timed by CUPTI's GPU timestamps. Their intervals all hold at once with 96% confidence.
Compile times are medians of 3 rounds; ± is half their range. Their intervals all hold at once with 99% confidence.
Worse and better are how a kernel's code looks; only a run time tells what that costs.
Changes are against nvcc-13.0; same means an interval within ±1%, and faster or slower any other that is wholly beyond ±0.25%.</system-out>
</testsuite>
<testsuite name="gates" tests="1" failures="1" errors="0" skipped="0">
<testcase classname="gates" name="time&gt;3%"><failure message="--fail-on 'time&gt;3%' tripped">--fail-on 'time&gt;3%' tripped
scan slow under clang-22: time +6.1% [+5.8, +6.4]</failure></testcase>
<system-out>clang-22 against nvcc-13.0: run time +3.1% [2.7, 3.4] over 2 common cases, 1 wrong, 1 slower, 1 same; compile time about -25% (spread ±3%, from the cache); kernels: 1 different (1 worse)
Warning: clang-22 uses CUDA 12.9, nvcc-13.0 uses 13.0
Measured on Some GPU, driver 580.1.
clang-22: clang 22.1.0, flags (before translation from nvcc's) '-DNAME=a b'.
Run times are medians of 9 rounds, each a fresh process, timed by CUPTI's GPU timestamps. Their intervals all hold at once with 96% confidence.
Compile times are medians of 3 rounds; ± is half their range. Their intervals all hold at once with 99% confidence.
Worse and better are how a kernel's code looks; only a run time tells what that costs.
Changes are against nvcc-13.0; same means an interval within ±1%, and faster or slower any other that is wholly beyond ±0.25%.</system-out>
</testsuite>
</testsuites>
