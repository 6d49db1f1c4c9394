SIZES = C=8 H=32 W=32 F=16 R=3 S=3
include ../example.mk
