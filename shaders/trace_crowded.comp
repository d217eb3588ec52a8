// trace.comp for piles of primitives. It has a file of its own, as the long code would slow every start.
#define UNROLLS
#include "trace.comp"
