#include "textflag.h"

// Go's assembler lacks the widening multiplies and the saturating narrows, so
// they are given as words, each beside its instruction in Arm's syntax.

#define CLEAR_SUMS \
	VEOR V0.B16, V0.B16, V0.B16; \
	VEOR V1.B16, V1.B16, V1.B16; \
	VEOR V2.B16, V2.B16, V2.B16; \
	VEOR V3.B16, V3.B16, V3.B16

// func downVector(dst []byte, rows [][]byte, weights []int16)
TEXT ·downVector(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD ZR, R2

block:
	MOVD rows_base+24(FP), R3
	MOVD weights_base+48(FP), R4
	MOVD weights_len+56(FP), R5
	CLEAR_SUMS

taps:
	MOVD.P 24(R3), R6
	ADD    R2, R6
	VLD1   (R6), [V4.B16]
	VLD1R.P 2(R4), [V7.H8]
	VUXTL  V4.B8, V5.H8
	VUXTL2 V4.B16, V6.H8
	WORD $0x0f4720a0 // smlal v0.4s, v5.4h, v7.h[0]
	WORD $0x4f4720a1 // smlal2 v1.4s, v5.8h, v7.h[0]
	WORD $0x0f4720c2 // smlal v2.4s, v6.4h, v7.h[0]
	WORD $0x4f4720c3 // smlal2 v3.4s, v6.8h, v7.h[0]
	SUBS $1, R5
	BGT  taps

	WORD $0x2f128c00 // sqrshrun v0.4h, v0.4s, #14
	WORD $0x6f128c20 // sqrshrun2 v0.8h, v1.4s, #14
	WORD $0x2f128c42 // sqrshrun v2.4h, v2.4s, #14
	WORD $0x6f128c62 // sqrshrun2 v2.8h, v3.4s, #14
	WORD $0x2e214800 // uqxtn v0.8b, v0.8h
	WORD $0x6e214840 // uqxtn2 v0.16b, v2.8h
	VST1.P [V0.B16], 16(R0)
	ADD  $16, R2
	CMP  R1, R2
	BLT  block
	RET

// func acrossVector(dst, src []byte, starts []int32, weights []int16, taps int)
TEXT ·acrossVector(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), R0
	MOVD src_base+24(FP), R1
	MOVD starts_base+48(FP), R2
	MOVD starts_len+56(FP), R3
	MOVD weights_base+72(FP), R4
	MOVD taps+96(FP), R7

pixel:
	MOVWU.P 4(R2), R6
	ADD  R6<<2, R1, R6
	MOVD R7, R5
	CLEAR_SUMS

taps:
	VLD1.P 16(R6), [V4.B16]
	VLD1.P 8(R4), [V7.H4]
	VUXTL  V4.B8, V5.H8
	VUXTL2 V4.B16, V6.H8
	WORD $0x0f4720a0 // smlal v0.4s, v5.4h, v7.h[0]
	WORD $0x4f5720a1 // smlal2 v1.4s, v5.8h, v7.h[1]
	WORD $0x0f6720c2 // smlal v2.4s, v6.4h, v7.h[2]
	WORD $0x4f7720c3 // smlal2 v3.4s, v6.8h, v7.h[3]
	SUBS $4, R5
	BGT  taps

	VADD V1.S4, V0.S4, V0.S4
	VADD V3.S4, V2.S4, V2.S4
	VADD V2.S4, V0.S4, V0.S4
	WORD $0x2f128c00 // sqrshrun v0.4h, v0.4s, #14
	WORD $0x2e214800 // uqxtn v0.8b, v0.8h
	FMOVS.P F0, 4(R0)
	SUBS $1, R3
	BGT  pixel
	RET
