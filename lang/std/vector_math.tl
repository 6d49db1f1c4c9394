# Float functions of one scalar, in arithmetic that a CPU back end can inline and vectorise.
