SIZES = M=4 D=896
include ../example.mk
