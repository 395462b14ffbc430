// Indexing, and the functions of arrays, vectors and matrices.
functions {
  #include mix.stanfunctions
}
transformed data {
  array[3] int picks = {3, 1, 3};
  array[4] real points = {0.1, 0.7, 1.1, 2.5};
  array[3] vector[2] places = {[0, 1]', [0.5, -1]', [2, 0.3]'};
  matrix[3, 4] sparse = [[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 4, 0]];
}
parameters {
  vector[3] v;
  row_vector[4] r;
  matrix[3, 4] m;
  matrix[3, 3] q;
  array[2, 3] vector[2] deep;
  real<lower=0.5, upper=2> s;
}
transformed parameters {
  matrix[3, 3] spd = add_diag(tcrossprod(q), 1);
  matrix[3, 3] low = cholesky_decompose(spd);
  array[16] real indexed = {
    mix(m[2]), mix(m[ : , 2]), mix(m[2 : , : 3]), mix(m[picks, 2 : 3]), mix(m[picks, picks]),
    mix(v[picks]), mix(m[picks][2]), mix(deep[2, picks, 1]), mix(deep[ : , 2][1]), mix(head(r, 2)),
    mix(tail(r, 3)), mix(segment(r, 2, 2)), mix(block(m, 2, 2, 2, 3)), mix(sub_col(m, 2, 3, 2)),
    mix(sub_row(m, 2, 2, 3)), mix(col(m, 4)) + mix(row(m, 3)) + sum(v[3 : 2])};
  array[24] real reduced = {
    sum(m), prod(r), mean(m), variance(m), sd(r), min(m), max(v), log_sum_exp(m), dot_self(v),
    norm1(r), norm2(r), distance(v, m[ : , 1]), squared_distance(r, m[1]), dot_product(r, m[2]),
    mix(cumulative_sum(r)), mix(softmax(v)), mix(log_softmax(v)), mix(sort_asc(r)), mix(sort_desc(v)),
    mix(reverse(v)), log_mix(softmax(v), q[1]), mix(rows_dot_product(m, m + 1)),
    mix(columns_dot_product(m, m + 1)), mix(rows_dot_self(m)) + mix(columns_dot_self(m))};
  array[18] real shaped = {
    mix(to_row_vector(m)), mix(to_array_1d(m)), mix(to_matrix(m, 2, 6)),
    mix(to_matrix(to_array_1d(m), 2, 6, 0)), mix(to_matrix(to_array_2d(m))), mix(to_matrix(r)),
    mix(append_row(m, r)), mix(append_col(v, m)), mix(append_row(s, v)), mix(append_col(r, s)),
    mix(append_col(v, v)), mix(append_array({s}, to_array_1d(v))), mix(rep_matrix(v, 2)),
    mix(rep_matrix(r, 2)), mix(rep_array(v, 2, 2)[2, 1]), mix([r, 2 * r]), mix(diag_matrix(v)),
    mix(diagonal(m)) + mix(symmetrize_from_lower_tri(q))};
  array[36] real algebra = {
    mix(m * r'), mix(v' * m), mix(q * m), mix(v * r), mix(spd \ v), mix(m' / spd), mix(crossprod(m)),
    mix(multiply_lower_tri_self_transpose(q)), mix(diag_pre_multiply(v, m)),
    mix(diag_post_multiply(m, r)), quad_form(q, v), mix(quad_form(q, m)), mix(quad_form_sym(spd, m)),
    mix(quad_form_diag(q, v)), trace(q), trace_quad_form(q, m), trace_gen_quad_form(q, spd, low),
    determinant(q), log_determinant(q), log_determinant_spd(spd), mix(inverse(q)),
    mix(inverse_spd(spd)), mix(chol2inv(low)), mix(generalized_inverse(m)),
    mix(mdivide_left_tri_low(low, m)), mix(mdivide_right_tri_low(v', low)),
    mix(mdivide_left_spd(spd, v)), mix(matrix_exp(q)), mix(scale_matrix_exp_multiply(s, q, m)),
    mix(matrix_power(q, 5)), mix(eigenvalues_sym(spd)), mix(square(eigendecompose_sym(spd).1)),
    mix(qr_thin_Q(m')), mix(qr_thin(m').2), mix(singular_values(m)), mix(square(svd_U(m)))};
  array[11] real special = {
    mix(gp_exp_quad_cov(points, s, s + 1)), mix(gp_exp_quad_cov(places, s, {s, 2})),
    mix(gp_exponential_cov(points, points[1 : 2], s, 2 * s)), mix(gp_matern32_cov(places, s, 2 * s)),
    mix(gp_matern52_cov(points, s, 2 * s)), mix(gp_periodic_cov(places, s, 2 * s, 3 * s)),
    mix(gp_dot_prod_cov(places, s)), mix(add_diag(m, v)),
    mix(csr_matrix_times_vector(3, 4, r', csr_extract_v(sparse), csr_extract_u(sparse), r')),
    hmm_marginal(m, [softmax(q[1]')', softmax(q[2]')', softmax(q[3]')'], softmax(v)),
    mix(csr_to_dense_matrix(3, 4, csr_extract_w(sparse), {2, 4, 1, 3}, {1, 3, 3, 5}))};
}
model {
  target += mix(indexed) + mix(reduced) + mix(shaped) + mix(algebra) + mix(special);
}
generated quantities {
  array[6] int sizes = {size(deep), size(m), num_elements(deep), rows(r), cols(r), rank(r, 2)};
  array[2] int extents = dims(m);
  array[4] int ascending = sort_indices_asc(r);
  array[4] int descending = sort_indices_desc(r);
  array[5] int spaced = linspaced_int_array(5, 2, 12);
  array[6] int repeated = linspaced_int_array(6, 2, 4);
  array[2] real quantiles = quantile(to_array_1d(m), {0.1, 0.65});
  vector[3] made = one_hot_vector(3, 2) + uniform_simplex(3) + identity_matrix(3) * ones_vector(3);
  matrix[3, 4] states = hmm_hidden_state_prob(m, rep_matrix(softmax(q[1]')', 3) * 0.5
                                                 + identity_matrix(3) * 0.5, softmax(v));
  matrix[4, 3] triangle = qr_R(m');
}
