SIZES = M=8 K=8192 N=16
include ../example.mk
