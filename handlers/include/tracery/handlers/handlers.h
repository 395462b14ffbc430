// Sites, traces and every handler.
#pragma once

#include <tracery/handlers/block.h>
#include <tracery/handlers/infer_config.h>
#include <tracery/handlers/lift.h>
#include <tracery/handlers/plate.h>
#include <tracery/handlers/primitives.h>
#include <tracery/handlers/reparam.h>
#include <tracery/handlers/replay.h>
#include <tracery/handlers/scope.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/supply.h>
#include <tracery/handlers/trace.h>
#include <tracery/handlers/weights.h>
