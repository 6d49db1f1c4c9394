# Their tests are with those of the command line. The scripts here serve distcheck and llvm-check.
test/cli/test_install test/cli/test_builds: all
