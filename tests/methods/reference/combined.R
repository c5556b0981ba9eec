# Writes combined.json: simulated data, and what rms, glmnet and aov make of them. Run it in this folder.
suppressMessages({library(rms); library(glmnet); library(jsonlite)})
set.seed(6)
n <- 300
d <- data.frame(a = rnorm(n), b = rlnorm(n), c = runif(n), floor = pmax(rnorm(n), -0.5))
d$both <- pmin(d$floor, 1)
d <- round(d, 6)
d$y <- rbinom(n, 1, plogis(d$a^2 / 2 - 1 + log(d$b) + d$c + d$floor / 2))

knots <- list()
for (column in c("a", "floor", "both")) for (rows in c(60, 300)) for (k in 3:7) {
  x <- d[[column]][1:rows]
  at <- Hmisc::rcspline.eval(x, nk = k, knots.only = TRUE)
  basis <- Hmisc::rcspline.eval(c(-9, x[1:3], 9), knots = at, inclx = TRUE)
  knots[[length(knots) + 1]] <- list(column = column, rows = rows, k = k, knots = at, basis = basis[, ])
}

d$lb <- log(d$b)
terms <- c(a = "rcs(a, 4)", b = "rcs(lb, 3)", c = "c", floor = "rcs(floor, 3)")
fit <- function(names) lrm(reformulate(terms[names], "y"), d, eps = 1e-12)
whole <- fit(names(terms))
pairs <- list(list(c("a", "b"), "a"), list(names(terms), "a"), list(names(terms), c("a", "b", "c")))
tests <- lapply(pairs, function(pair) list(
  model = paste(pair[[1]], collapse = " + "), against = paste(pair[[2]], collapse = " + "),
  stats = unname(lrtest(fit(pair[[1]]), fit(pair[[2]]))$stats)))

penalties <- c(0.1, 0.03, 0.01, 0.001)
path <- glmnet(as.matrix(d[1:5]), d$y, "binomial", lambda = penalties, standardize = FALSE, thresh = 1e-16)

subject <- rep(1:30, rep(2:4, 10))
repeated <- round(rnorm(30)[subject] + rnorm(90, sd = 0.6), 6)
squares <- anova(aov(repeated ~ factor(subject)))$`Mean Sq`
typical <- (90 - sum(table(subject)^2) / 90) / 29

write_json(list(
  data = d[1:6], knots = knots, coefficients = unname(coef(whole)), deviance = unname(deviance(whole)[2]),
  risk = unname(predict(whole, type = "fitted")), tests = tests,
  penalties = penalties, path = unname(t(as.matrix(coef(path)))),
  subject = subject, repeated = repeated, icc = -diff(squares) / (squares[1] + (typical - 1) * squares[2])
), "combined.json", digits = I(13), auto_unbox = TRUE, dataframe = "columns")
