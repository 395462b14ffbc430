// The extents that a routine works on.

using Size = std::int64_t;

// Of a batch of row-major matrices.
struct Sizes {
  Size batch, rows, inner, columns;
};
