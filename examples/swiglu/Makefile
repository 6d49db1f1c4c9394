SIZES = T=64 D=256 F=704
include ../example.mk
