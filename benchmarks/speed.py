"""Every speed ratio, from one run on one core.

Run: python benchmarks/speed.py [--quick]. It needs the `bench` extra.
"""

import sys

import speed_exact
import speed_greedy
import speed_io
from threadpoolctl import threadpool_limits

if __name__ == "__main__":
    with threadpool_limits(1):
        speed_greedy.main()
        speed_exact.main(quick="--quick" in sys.argv)
        speed_io.main()
