SIZES = H=8 G=2 T=256 D=64
include ../example.mk
