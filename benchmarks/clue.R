# Time one of clue's consensus methods. Called by benchmarks/rivals.py.
# Arguments: a folder, the method, K, the number of objects, and the number of members.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
n_objects <- as.integer(arguments[4])
suppressMessages(library(clue))

members <- lapply(seq_len(as.integer(arguments[5])), function(b) {
  path <- file.path(folder, paste0(b, ".bin"))
  values <- readBin(path, "double", file.size(path) / 8)
  as.cl_partition(matrix(values, nrow = n_objects, byrow = TRUE))
})
ensemble <- cl_ensemble(list = members)

set.seed(0)
timing <- system.time(
  result <- cl_consensus(ensemble, arguments[2], control = list(k = as.integer(arguments[3])))
)
writeBin(as.double(c(timing[["elapsed"]], cl_class_ids(result))), file.path(folder, "result.bin"))
