#include "textflag.h"

// VPMADDWD multiplies pairs of 16-bit values and adds each pair, so both
// kernels first bring the bytes of two neighbouring taps side by side.

DATA half<>+0(SB)/4, $0x2000
GLOBL half<>(SB), RODATA|NOPTR, $4

// Of four pixels: channel by channel, the first two in the low lane and the last two in the high.
DATA pixelPairs<>+0(SB)/8, $0x8005800180048000
DATA pixelPairs<>+8(SB)/8, $0x8007800380068002
DATA pixelPairs<>+16(SB)/8, $0x800D8009800C8008
DATA pixelPairs<>+24(SB)/8, $0x800F800B800E800A
GLOBL pixelPairs<>(SB), RODATA|NOPTR, $32

// Of four weights: likewise, once for each channel.
DATA weightPairs<>+0(SB)/8, $0x0302010003020100
DATA weightPairs<>+8(SB)/8, $0x0302010003020100
DATA weightPairs<>+16(SB)/8, $0x0706050407060504
DATA weightPairs<>+24(SB)/8, $0x0706050407060504
GLOBL weightPairs<>(SB), RODATA|NOPTR, $32

// func downVector(dst []byte, rows [][]byte, weights []int16)
TEXT ·downVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	VPBROADCASTD half<>(SB), Y13
	VPXOR Y12, Y12, Y12
	XORQ AX, AX

block:
	MOVQ rows_base+24(FP), SI
	MOVQ weights_base+48(FP), BX
	MOVQ weights_len+56(FP), CX
	VMOVDQA Y13, Y0
	VMOVDQA Y13, Y1
	VMOVDQA Y13, Y2
	VMOVDQA Y13, Y3

taps:
	MOVQ (SI), R9
	MOVQ 24(SI), R10
	VPBROADCASTD (BX), Y11
	VMOVDQU (R9)(AX*1), Y4
	VMOVDQU (R10)(AX*1), Y5
	VPUNPCKLBW Y5, Y4, Y6
	VPUNPCKHBW Y5, Y4, Y7
	VPUNPCKLBW Y12, Y6, Y4
	VPUNPCKHBW Y12, Y6, Y5
	VPUNPCKLBW Y12, Y7, Y6
	VPUNPCKHBW Y12, Y7, Y7
	VPMADDWD Y11, Y4, Y4
	VPMADDWD Y11, Y5, Y5
	VPMADDWD Y11, Y6, Y6
	VPMADDWD Y11, Y7, Y7
	VPADDD Y4, Y0, Y0
	VPADDD Y5, Y1, Y1
	VPADDD Y6, Y2, Y2
	VPADDD Y7, Y3, Y3
	ADDQ $48, SI
	ADDQ $4, BX
	SUBQ $2, CX
	JG   taps

	VPSRAD $14, Y0, Y0
	VPSRAD $14, Y1, Y1
	VPSRAD $14, Y2, Y2
	VPSRAD $14, Y3, Y3
	VPACKSSDW Y1, Y0, Y0
	VPACKSSDW Y3, Y2, Y2
	VPACKUSWB Y2, Y0, Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDQ $32, AX
	CMPQ AX, R8
	JL   block
	VZEROUPPER
	RET

// func acrossVector(dst, src []byte, starts []int32, weights []int16, taps int)
TEXT ·acrossVector(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), R9
	MOVQ starts_base+48(FP), DX
	MOVQ starts_len+56(FP), R8
	MOVQ weights_base+72(FP), BX
	MOVQ taps+96(FP), R10
	VPBROADCASTD half<>(SB), X13 // the low lane alone, as the two are added
	VMOVDQU pixelPairs<>(SB), Y12
	VMOVDQU weightPairs<>(SB), Y11

pixel:
	MOVL (DX), AX
	LEAQ (R9)(AX*4), SI
	MOVQ R10, CX
	VMOVDQA Y13, Y0

taps:
	VBROADCASTI128 (SI), Y1
	VPBROADCASTQ (BX), Y2
	VPSHUFB Y12, Y1, Y1
	VPSHUFB Y11, Y2, Y2
	VPMADDWD Y2, Y1, Y1
	VPADDD Y1, Y0, Y0
	ADDQ $16, SI
	ADDQ $8, BX
	SUBQ $4, CX
	JG   taps

	VEXTRACTI128 $1, Y0, X1
	VPADDD X1, X0, X0
	VPSRAD $14, X0, X0
	VPACKSSDW X0, X0, X0
	VPACKUSWB X0, X0, X0
	VMOVD X0, (DI)
	ADDQ $4, DI
	ADDQ $4, DX
	DECQ R8
	JG   pixel
	VZEROUPPER
	RET
