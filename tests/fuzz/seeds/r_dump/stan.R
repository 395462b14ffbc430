# Seedlings
N <- 3L
"height" <-
c(a = 1.5, b = -Inf, c = NA)
tray <- 3:1; none <- integer(0)
`X` <- structure(c(1:4, 5e-1, 6), .Dim = c(3L, 2L), .Dimnames = list(NULL, c("p", "q")))
note <- "sown in May"
