// Every distribution, constraint and transform.
#pragma once

#include <tracery/distributions/bijections.h>
#include <tracery/distributions/checker.h>
#include <tracery/distributions/combinators.h>
#include <tracery/distributions/constraints.h>
#include <tracery/distributions/continuous.h>
#include <tracery/distributions/discrete.h>
#include <tracery/distributions/distribution.h>
#include <tracery/distributions/improper.h>
#include <tracery/distributions/multivariate.h>
#include <tracery/distributions/spatial.h>
#include <tracery/distributions/state_space.h>
