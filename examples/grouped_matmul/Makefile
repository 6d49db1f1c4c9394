SIZES = G=8 M=72 K=128 N=64
include ../example.mk
