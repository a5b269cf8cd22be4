"""python3 -m random_programs NUMBER LEVEL GPU STACK ENGINE prints that kernel, cut down."""

import sys

from random_programs.shrink import shrink

print(shrink(int(sys.argv[1]), *sys.argv[2:]))
