SIZES = H=16 D=64 R=32 C=256 S=512
ARGUMENTS = position=300
include ../example.mk
