SIZES = M=4 N=1000
include ../example.mk
