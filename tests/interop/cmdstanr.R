# cmdstanr's methods, on line.stan in the working folder. CMDSTAN names the folder to use.
library(cmdstanr)

set.seed(1)
x <- seq(-1, 1, length.out = 200)
data <- list(N = length(x), x = x, y = 1 + 2 * x + rnorm(length(x), sd = 0.5))
beta <- unname(coef(lm(data$y ~ x)))
finds_beta <- function(fit) {
  all(abs(colMeans(fit$draws("beta", format = "matrix")) - beta) < 0.03)
}

model <- cmdstan_model("line.stan")
stopifnot(model$check_syntax(), names(model$variables()$parameters) == c("beta", "sigma"))

fit <- model$sample(data, seed = 1, parallel_chains = 2, save_warmup = TRUE, save_metric = TRUE)
stopifnot(
  !is.null(fit$metadata()$tracery_version),
  finds_beta(fit),
  dim(fit$draws(inc_warmup = TRUE))[1:2] == c(2000, 4),
  fit$metadata()$stan_variable_sizes$grid == c(2, 3),
  fit$diagnostic_summary()$num_divergent == 0,
  fit$time()$chains$total > 0,
  file.exists(fit$metric_files()),
  fit$cmdstan_summary()$status == 0,
  fit$cmdstan_diagnose()$status == 0
)

dense <- model$sample(data, seed = 1, chains = 1, metric = "dense_e", init = fit, refresh = 0)
stopifnot(finds_beta(dense), dim(dense$inv_metric()[[1]]) == c(3, 3))
again <- model$generate_quantities(dense, data, seed = 2)
stopifnot(all.equal(c(again$draws("grid")), c(dense$draws("grid"))))

start <- list(list(beta = c(5, 6), sigma = 1))
fixed <- model$sample(data, chains = 1, fixed_param = TRUE, init = start, refresh = 0)
stopifnot(fixed$draws("grid[2,3]") == 18, sd(fixed$draws("next")) > 0.8)

stopifnot(
  finds_beta(model$optimize(data, seed = 1)),
  finds_beta(model$laplace(data, seed = 1)),
  finds_beta(model$pathfinder(data, seed = 1)),
  finds_beta(model$variational(data, seed = 1)),
  nrow(model$diagnose(data, init = start, error = 1e-3)$gradients()) == 3
)

refused <- suppressWarnings(model$optimize(data, algorithm = "newton"))
said <- capture.output(refused$output())
stopifnot(refused$return_codes() == 1, any(grepl("algorithm=newton is not supported", said)))
