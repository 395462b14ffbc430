// The examples that the benchmarks and the tests of export run.
// In a namespace, an example's main is a function like any other.
// NOLINTBEGIN(bugprone-suspicious-include)
namespace arma {
#include "arma.cc"
}
namespace diamonds {
#include "diamonds.cc"
}
namespace eight_schools {
#include "eight_schools.cc"
}
namespace garch {
#include "garch.cc"
}
namespace gauss_mix {
#include "gauss_mix.cc"
}
namespace gp_poisson {
#include "gp_poisson.cc"
}
namespace hmm {
#include "hmm.cc"
}
namespace irt {
#include "irt.cc"
}
namespace radon {
#include "radon.cc"
}
namespace volatility {
#include "volatility.cc"
}
namespace wells {
#include "wells.cc"
}
// NOLINTEND(bugprone-suspicious-include)
