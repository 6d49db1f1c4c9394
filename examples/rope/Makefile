SIZES = T=16 H=4 D=64
ARGUMENTS = start=100
include ../example.mk
