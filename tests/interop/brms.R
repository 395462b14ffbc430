# brms fits a multilevel model, and works with the fit. CMDSTAN names the folder to use.
library(brms)

set.seed(1)
d <- data.frame(group = rep(1:20, each = 15), x = rnorm(300))
d$y <- 1 + rnorm(20)[d$group] + (2 + rnorm(20, sd = 0.5)[d$group]) * d$x + rnorm(300, sd = 0.5)
formula <- y ~ x + (1 + x | group)
reference <- nlme::lme(y ~ x, random = ~ 1 + x | group, data = d)
agrees <- function(fit) all(abs(fixef(fit)[, "Estimate"] - nlme::fixef(reference)) < 0.1)

fit <- brm(formula, d, backend = "cmdstanr", seed = 1, cores = 2, refresh = 0)
stopifnot(!is.null(attr(fit$fit, "metadata")$metadata$tracery_version))

table <- summary(fit)
print(table)
stopifnot(
  agrees(fit),
  table$fixed$Rhat < 1.02,
  abs(table$spec_pars["sigma", "Estimate"] - reference$sigma) < 0.02,
  nrow(table$random$group) == 3
)

score <- loo(fit)
print(score)
stopifnot(score$estimates["p_loo", "Estimate"] > 25, score$estimates["p_loo", "Estimate"] < 45)

predicted <- posterior_predict(fit)
stopifnot(dim(predicted) == c(4000, 300), max(abs(colMeans(predicted) - fitted(reference))) < 0.2)

threaded <- brm(formula, d, backend = "cmdstanr", seed = 1, chains = 2, refresh = 0,
                threads = threading(2), control = list(adapt_delta = 0.9))
stopifnot(agrees(threaded))

for (algorithm in c("meanfield", "pathfinder")) {
  rough <- brm(y ~ x, d, backend = "cmdstanr", algorithm = algorithm, seed = 1, refresh = 0)
  stopifnot(abs(fixef(rough)[, "Estimate"] - coef(lm(y ~ x, d))) < 0.1)
}

said <- capture.output(try(silent = TRUE, suppressWarnings(
  brm(y ~ x, d, backend = "cmdstanr", algorithm = "meanfield", eta = 0.5)
)))
stopifnot(any(grepl("eta=0.5 is not supported", said)))
