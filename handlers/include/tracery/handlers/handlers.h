// Sites, traces and every handler.
#pragma once

#include <tracery/handlers/block.h>
#include <tracery/handlers/plate.h>
#include <tracery/handlers/primitives.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/supply.h>
#include <tracery/handlers/trace.h>
#include <tracery/handlers/weights.h>
