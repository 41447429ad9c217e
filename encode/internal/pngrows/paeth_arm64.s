#include "textflag.h"

// func paethKernel(row, src, above []byte, size int, left, corner, fill uint32)
TEXT ·paethKernel(SB), NOSPLIT, $0-92
	MOVD  row_base+0(FP), R0
	MOVD  row_len+8(FP), R1
	MOVD  src_base+24(FP), R2
	MOVD  above_base+48(FP), R3
	MOVD  size+72(FP), R4
	FMOVS left+80(FP), F0
	FMOVS corner+84(FP), F2
	FMOVS fill+88(FP), F18
	VUXTL V0.B8, V0.H8 // left, in 16-bit lanes
	VUXTL V2.B8, V2.H8 // corner

pixel:
	FMOVS.P 4(R3), F1
	FMOVS (R2), F3
	VUXTL V1.B8, V1.H8           // above
	VUXTL V3.B8, V3.H8           // difference
	VADD  V2.H8, V2.H8, V5.H8
	VADD  V2.H8, V5.H8, V5.H8
	VSUB  V1.H8, V5.H8, V5.H8
	VSUB  V0.H8, V5.H8, V5.H8    // threshold
	VUMIN V1.H8, V0.H8, V6.H8    // low
	VUMAX V1.H8, V0.H8, V7.H8    // high

	WORD $0x4e6534f0 // cmgt v16.8h, v7.8h, v5.8h, which Go's assembler lacks
	WORD $0x4e6634b1 // cmgt v17.8h, v5.8h, v6.8h
	VBSL  V6.B16, V2.B16, V16.B16  // high > threshold: corner, not low
	VBSL  V7.B16, V16.B16, V17.B16 // threshold > low: one of those two, not high
	VADD  V3.B16, V17.B16, V0.B16  // the pixel, and the next one's left

	WORD $0x0e212804 // xtn v4.8b, v0.8h
	VORR  V18.B16, V4.B16, V4.B16
	FMOVS.P F4, 4(R0)
	VMOV  V1.B16, V2.B16
	ADD   R4, R2
	SUBS  $4, R1
	BGT   pixel
	RET
