# Every primitive op, once. From this table the build generates the Op enum, the structs of the
# attributes and the names in saved programs. It fails on an unknown key or a name that is used twice.
#
#   family      where the op's rules stand: src/ops/FAMILY.cc, or src/control/ for control
#   operands    their names; a last name that ends in "..." stands for any number
#   attributes  its constants, as {Struct: {name: type, ...}}, which becomes attr::Struct; or just the
#               name of a struct above. The types are integer, real, flag, dtype, guard and axis; the
#               lists axes, permutation and shape, of which there may be one, last; and program.
#   runtime_attributes
#               those that a file may give as operands: a scalar, or for a list a vector or scalars
#   derivative_of
#               an op above, whose run-time attributes and other names of attributes hold here too
#   formerly    how earlier releases spelled the op. Files hold names, so renaming needs this.
#   jax         how JAX spells it
#
# Each of the last two is a spelling or a list of them. A spelling is a name, or a map of:
#
#   name        by default ours
#   operands    in their order: ours, or {theirs: ours}; by default as ours
#   attributes  {theirs: ours}, where ours may be an operand; those of the same name need no entry
#   ignored     their attributes that mean nothing here; any other with a value is an error
#   constants   {ours: integer}, for operands and attributes that they lack

# The families arithmetic, logic, math, special, incomplete and random are elementwise, and broadcast.
add: {family: arithmetic, operands: [x, y], jax: [add, add_any]}
subtract: {family: arithmetic, operands: [x, y], jax: sub}
multiply: {family: arithmetic, operands: [x, y], jax: mul}
# Zero where x is zero, whatever y holds.
guarded_multiply: {family: arithmetic, operands: [x, y]}
divide: {family: arithmetic, operands: [x, y]}
floor_divide: {family: arithmetic, operands: [x, y]}
remainder: {family: arithmetic, operands: [x, y]}
negative: {family: arithmetic, operands: [x], jax: neg}
abs: {family: arithmetic, operands: [x], jax: abs}
maximum: {family: arithmetic, operands: [x, y], jax: max}
minimum: {family: arithmetic, operands: [x, y], jax: min}
floor: {family: arithmetic, operands: [x], jax: floor}
rint: {family: arithmetic, operands: [x]}
# Between f64 and the integer types.
convert: {family: arithmetic, operands: [x], attributes: {Conversion: {dtype: dtype}}}
# Among the integer types, keeping the bits.
relabel: {family: arithmetic, operands: [x], attributes: Conversion}
stop_gradient: {family: arithmetic, operands: [x], jax: stop_gradient}

equal: {family: logic, operands: [x, y], jax: eq}
not_equal: {family: logic, operands: [x, y], jax: ne}
less: {family: logic, operands: [x, y], jax: [lt, {name: gt, operands: [y, x]}]}
less_equal: {family: logic, operands: [x, y], jax: [le, {name: ge, operands: [y, x]}]}
bitwise_and: {family: logic, operands: [x, y], jax: and}
bitwise_or: {family: logic, operands: [x, y], jax: or}
bitwise_xor: {family: logic, operands: [x, y], jax: xor}
left_shift: {family: logic, operands: [x, count]}
right_shift: {family: logic, operands: [x, count]}
where: {family: logic, operands: [condition, x, y],
        jax: {name: select_n, operands: [condition, y, x]}}
# The value of `where`, with the derivative of x alone.
patch: {family: logic, operands: [condition, x, fill]}
# The index itself, or an error unless 0 <= index < size.
check_index: {family: logic, operands: [index, size]}

sqrt: {family: math, operands: [x], jax: sqrt}
pow: {family: math, operands: [x, y], jax: pow}
exp: {family: math, operands: [x], jax: exp}
expm1: {family: math, operands: [x], jax: expm1}
log: {family: math, operands: [x], jax: log}
log1p: {family: math, operands: [x], jax: log1p}
sin: {family: math, operands: [x], jax: sin}
cos: {family: math, operands: [x], jax: cos}
tan: {family: math, operands: [x], jax: tan}
atan: {family: math, operands: [x], jax: atan}
tanh: {family: math, operands: [x], jax: tanh}
sigmoid: {family: math, operands: [x], jax: logistic}
softplus: {family: math, operands: [x]}

erf: {family: special, operands: [x], jax: erf}
erfc: {family: special, operands: [x], jax: erfc}
erfcx: {family: special, operands: [x]}
erfinv: {family: special, operands: [x], jax: erf_inv}
log_ndtr: {family: special, operands: [x]}
ndtri: {family: special, operands: [p]}
ndtri_exp: {family: special, operands: [log_p]}
lgamma: {family: special, operands: [x], jax: lgamma}
polygamma: {family: special, operands: [order, x],
            jax: [polygamma, {name: digamma, operands: [x], constants: {order: 0}}]}
log_rising_factorial: {family: special, operands: [x, n]}
digamma_difference: {family: special, operands: [x, n]}
log_ive: {family: special, operands: [order, x]}
bits_to_normal: {family: special, operands: [bits]}

# A slope is the derivative in a shape parameter. Modes 0 and 1 are those of the lower and upper
# tail in a; 2 and 3, in b.
log_gamma_tail: {family: incomplete, operands: [a, x, upper]}
log_gamma_tail_slope: {family: incomplete, operands: [a, x, upper]}
gamma_quantile: {family: incomplete, operands: [a, tail, upper]}
# The draw itself, with the derivative of its quantile.
gamma_draw: {family: incomplete, operands: [a, draw]}
log_beta_tail: {family: incomplete, operands: [a, b, x, upper]}
log_beta_tail_slope: {family: incomplete, operands: [a, b, x, mode]}
beta_quantile: {family: incomplete, operands: [a, b, p]}

# Both words of a Threefry-2x32 block, as one integer.
threefry: {family: random, operands: [key_high, key_low, counter]}
# The 32 bits from `shift` upwards.
word_at: {family: random, operands: [bits, shift]}
bits_to_uniform: {family: random, operands: [bits]}

literal: {family: shaping, operands: [], attributes: {Literal: {dtype: dtype, bits: integer}}}
broadcast: {family: shaping, operands: [x], attributes: {NewShape: {shape: shape}},
            runtime_attributes: [shape]}
reshape: {family: shaping, operands: [x], attributes: NewShape,
          runtime_attributes: [shape],
          jax: {attributes: {new_sizes: shape}}}
transpose: {family: shaping, operands: [x], attributes: {Permutation: {axes: permutation}},
            jax: {attributes: {permutation: axes}}}
concatenate: {family: shaping, operands: [parts...], attributes: {Join: {axis: axis}},
              jax: {attributes: {dimension: axis}}}

slice: {family: indexing, operands: [x], runtime_attributes: [start],
        attributes: {Window: {axis: axis, start: integer, step: integer, count: integer}}}
add_slice: {family: indexing, operands: [base, update], attributes: Window, derivative_of: slice}
# On the leading axis, by indices that check_index has passed.
gather: {family: indexing, operands: [x, indices]}
scatter_add: {family: indexing, operands: [base, indices, updates]}
# For distinct indices. The compiler makes it in loops, where it can work in place.
replace_row: {family: indexing, operands: [base, index, row]}

# The reduced axes stay, with length one.
reduce_sum: {family: reduction, operands: [x], attributes: {Reduction: {axes: axes}},
             jax: reduce_sum}
reduce_max: {family: reduction, operands: [x], attributes: Reduction, jax: [reduce_max, reduce_or]}
reduce_min: {family: reduction, operands: [x], attributes: Reduction,
             jax: [reduce_min, reduce_and]}

# With guard 1, zeros of x annihilate whatever y holds; with guard 2, those of y; with 3, both.
matmul: {family: matmul, operands: [x, y], attributes: {Product: {guard: guard}}}

# Along the last axis.
cumsum: {family: ordering, operands: [x]}
argsort: {family: ordering, operands: [x]}

cholesky: {family: factorisation, operands: [a]}
solve_lower: {family: factorisation, operands: [a, b]}
solve: {family: factorisation, operands: [a, b]}
# The sign and the logarithm, on a last axis.
slogdet: {family: factorisation, operands: [a]}
# A row of eigenvalues above the eigenvectors.
eigh: {family: factorisation, operands: [a]}

# Calls a function of this process, so it is in no saved or exported program.
external: {family: external, operands: [x],
           attributes: {External: {address: integer, results: integer}}}

# Operands: the carries, the series, then constants. The body takes the position first.
scan: {family: control, operands: [inputs...],
       attributes: {Scan: {carries: integer, series: integer, length: integer, reverse: flag,
                           body: program}}}
# Like scan without series; it repeats while the first carry is true.
while_loop: {family: control, operands: [inputs...],
             attributes: {While: {carries: integer, body: program}}}
# The first `true_inputs` of the inputs go to the true branch, the others to the false one.
cond: {family: control, operands: [predicate, inputs...],
       attributes: {Cond: {true_inputs: integer, if_true: program, if_false: program}}}
ode_flow: {family: control, operands: [y, step, constants...],
           attributes: {Flow: {rtol: real, atol: real, max_steps: integer, system: program}}}
# The value itself, whose derivative in the first `arguments` of the inputs is what the rule says. It
# has none in `others`, which must not vary.
custom_derivative: {family: control, operands: [value, others, inputs...],
                    attributes: {Rule: {arguments: integer, is_pullback: flag, rule: program}}}
