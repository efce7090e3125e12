// The real headers that standard.h stands in for. A source need not include them.

#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <type_traits>
