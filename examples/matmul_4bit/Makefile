SIZES = M=4 N=256 G=8
include ../example.mk
