SIZES = T=128 D=64 N=16
include ../example.mk
