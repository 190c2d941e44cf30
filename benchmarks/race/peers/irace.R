# Runs irace 4 once for each budget; with_irace.py makes the solver runs.
# Arguments: parameters, initial configuration (";" for a line break), instances, seed, digits,
# budgets...
suppressPackageStartupMessages(library(irace))
stopifnot(packageVersion("irace") >= "4.0")
arguments <- gsub(";", "\n", commandArgs(trailingOnly = TRUE))
parameters <- readParameters(text = arguments[1], digits = as.integer(arguments[5]))
start <- readConfigurationsFile(text = arguments[2], parameters = parameters)
answers <- file("stdin", "r")

say <- function(..., configuration) {
  cat("\n", ..., vapply(configuration[parameters$names], as.character, ""), "\n")
  flush(stdout())
}

run <- function(experiment, scenario) {
  say("@run", experiment$instance, sprintf("%d", experiment$seed),
      configuration = experiment$configuration)
  list(cost = as.numeric(readLines(answers, 1)))
}

for (budget in as.integer(arguments[-(1:5)])) {
  scenario <- list(
    parameters = parameters, initConfigurations = start, targetRunner = run,
    instances = seq_len(as.integer(arguments[3])), maxExperiments = budget,
    seed = as.integer(arguments[4]) * 10000L + budget, testType = "t-test",
    logFile = "", quiet = TRUE
  )
  elites <- tryCatch(irace(defaultScenario(scenario)), error = function(problem) {
    refused <- grepl("insufficient budget|not enough budget", conditionMessage(problem),
                     ignore.case = TRUE)
    if (!refused) stop(problem)
  })
  if (!is.null(elites)) say("@best", budget, configuration = elites[1, ])
}
