// All of Tracery.
#pragma once

#include <tracery/cli/run_cli.h>
#include <tracery/compiler/jit.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/odeint.h>
#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/comparison.h>
#include <tracery/infer/compile_model.h>
#include <tracery/infer/diagnostics.h>
#include <tracery/infer/log_density.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/predictive.h>
#include <tracery/infer/psis.h>
#include <tracery/infer/summary.h>
#include <tracery/infer/warnings.h>
#include <tracery/io/checkpoint.h>
#include <tracery/io/data.h>
#include <tracery/io/stan_csv.h>
#include <tracery/pytree/pytree.h>
#include <tracery/pytree/registry.h>
#include <tracery/pytree/serialize.h>
#include <tracery/pytree/subtrees.h>
