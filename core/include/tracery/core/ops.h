// Array and every op on it.
#pragma once

#include <tracery/core/array.h>
#include <tracery/core/elementwise.h>
#include <tracery/core/linalg.h>
#include <tracery/core/random.h>
#include <tracery/core/reductions.h>
#include <tracery/core/shaping.h>
#include <tracery/core/signal.h>
#include <tracery/core/special.h>
