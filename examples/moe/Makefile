SIZES = T=32 E=8 D=64 F=128
include ../example.mk
