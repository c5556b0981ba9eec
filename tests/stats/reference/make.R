# Writes simulated.json: small simulated cohorts with ties and imbalance, and what R makes of them.
# Run `Rscript make.R` in this folder.
suppressMessages({library(pROC); library(rms); library(metafor); library(pmsampsize); library(jsonlite)})
set.seed(1)

cohort <- function(n, cases, digits) {
  y <- sample(rep(c(1, 0), c(cases, n - cases)))
  shared <- rnorm(n) + y
  risk <- function(noise) pmin(pmax(round(plogis(shared + rnorm(n, 0, noise) - 1), digits), 0.02), 0.98)
  new <- risk(0.4); old <- risk(1.2); site <- rep(1:4, length.out = n)[order(order(y))]
  curve <- function(score, rows = TRUE) roc(y[rows], score[rows], levels = c(0, 1), direction = "<")
  a <- curve(new); b <- curve(old)
  paired <- roc.test(a, b)
  x <- qlogis(new); exact <- glm.control(epsilon = 1e-14, maxit = 100)
  slope <- glm(y ~ x, binomial, control = exact)
  shift <- glm(y ~ offset(x), binomial, control = exact)
  wald <- function(fit, k) unname(c(coef(fit)[k], confint.default(fit)[k, ]))
  knots <- unique(quantile(x, c(0.05, 0.35, 0.65, 0.95)))
  spline <- function(x) rcspline.eval(x, knots, inclx = TRUE)
  smooth <- glm(y ~ spline(x), binomial, control = exact)
  at <- predict(smooth, data.frame(x = qlogis(c(0.03, 0.3, 0.6))), se.fit = TRUE)
  called <- new >= 0.4
  ratio <- function(call, rows = TRUE) escalc("RR", ai = sum((call & y == 1)[rows]), n1i = sum(y[rows]),
                                             ci = sum((call & y == 0)[rows]), n2i = sum(1 - y[rows]))
  bounds <- function(e) exp(c(e$yi + c(0, -1, 1) * qnorm(0.975) * sqrt(e$vi)))
  wilson <- function(hit) c(mean(hit), suppressWarnings(prop.test(sum(hit), length(hit), correct = FALSE))$conf.int)
  pool <- function(yi, vi, back) {
    fit <- rma(yi, vi, method = "REML", test = "knha", control = list(threshold = 1e-10, stepadj = 0.5, maxiter = 1e4))
    back(c(fit$b, fit$ci.lb, fit$ci.ub))
  }
  aucs <- sapply(1:4, function(s) c(auc(curve(new, site == s)), var(curve(new, site == s))))
  ratios <- do.call(rbind, lapply(1:4, function(s) ratio(called, site == s)))
  model <- lm(new ~ factor(site)); f <- anova(model)
  gap <- -coef(model)[[3]]; se <- sqrt(vcov(model)[3, 3]); df <- model$df.residual
  list(y = y, new = new, old = old, site = site, expected = list(
    auc = as.numeric(ci.auc(a))[c(2, 1, 3)],
    auc_bootstrap = as.numeric(ci.auc(a, method = "bootstrap", boot.n = 10000))[c(1, 3)],
    paired = c(paired$conf.int, paired$p.value),
    paired_bootstrap_z = unname(roc.test(a, b, method = "bootstrap", boot.n = 10000)$statistic),
    sensitivity_at = coords(a, 0.83, "specificity")$sensitivity,
    specificity_at = coords(a, 0.83, "sensitivity")$specificity,
    sensitivity_band = as.numeric(ci.se(a, 0.83, boot.n = 10000))[c(1, 3)],
    slope = wald(slope, 2), intercept = wald(shift, 1),
    val_prob = unname(val.prob(new, y, pl = FALSE)[c("Slope", "Brier")]),
    curve = unname(plogis(c(at$fit, at$fit - qnorm(0.975) * at$se.fit))),
    accuracy = wilson(called == y), ppv = wilson(y[called]), npv = wilson(1 - y[!called]),
    lr_positive = bounds(ratio(called)), lr_negative = bounds(ratio(!called)),
    pooled_auc = pool(qlogis(aucs[1, ]), aucs[2, ] / (aucs[1, ] * (1 - aucs[1, ]))^2, plogis),
    pooled_lr = pool(ratios$yi, ratios$vi, exp),
    mann_whitney = wilcox.test(new[y == 1], new[y == 0], exact = FALSE)$p.value,
    chi_square = suppressWarnings(chisq.test(table(site, called), correct = FALSE))$p.value,
    anova = c(f$`F value`[1], f$`Pr(>F)`[1]),
    scheffe_1_3 = c(gap, gap - sqrt(3 * qf(0.95, 3, df)) * se, pf((gap / se)^2 / 3, 3, df, lower.tail = FALSE))
  ))
}

riley <- function(r2, parameters, prevalence) {
  capture.output(found <- pmsampsize("b", csrsquared = r2, parameters = parameters, prevalence = prevalence))
  c(r2, parameters, prevalence, unname(found$results_table[1:3, 1]))
}
p <- c(0.01, 0.04, 0.04, 0.3, 0.9, 0.002)
write_json(list(
  versions = sapply(c("pROC", "rms", "metafor", "pmsampsize"), function(name) paste(name, packageVersion(name))),
  cohorts = list(balanced = cohort(80, 40, 2), tied = cohort(120, 50, 1), imbalanced = cohort(200, 24, 2)),
  riley = list(riley(0.288, 24, 0.174), riley(0.05, 10, 0.02), riley(0.11, 19, 0.56)),
  holm = list(p, p.adjust(p, "holm")),
  fisher = fisher.test(matrix(c(1, 7, 6, 3), 2))$p.value,
  exact_mann_whitney = wilcox.test(c(1.1, 2.3, 5.2, 0.4), c(3.1, 4.5, 6.6, 7.2, 2.9))$p.value
), "simulated.json", digits = 10, auto_unbox = TRUE)
