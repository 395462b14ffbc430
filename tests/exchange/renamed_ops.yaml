# Some ops as if an earlier release had spelled them otherwise.
subtract: {family: arithmetic, operands: [x, y], formerly: {name: take_from, operands: [{part: y}, {whole: x}]}}
pow: {family: math, operands: [x, y], formerly: {name: power, operands: [x], attributes: {exponent: y}}}
reshape: {family: shaping, operands: [x], attributes: {NewShape: {shape: shape}}, runtime_attributes: [shape],
          formerly: {name: view, operands: [x, {sizes: shape}], ignored: [layout]}}
slice: {family: indexing, operands: [x],
        attributes: {Window: {axis: axis, start: integer, step: integer, count: integer}},
        runtime_attributes: [start], formerly: {attributes: {dim: axis, first: start}}}
add_slice: {family: indexing, operands: [base, update], attributes: Window,
            derivative_of: slice, formerly: {name: slice_grad, constants: {step: 1}}}
