#include "textflag.h"

// func paethKernel(row, src, above []byte, size int, left, corner, fill uint32)
TEXT ·paethKernel(SB), NOSPLIT, $0-92
	MOVQ row_base+0(FP), DI
	MOVQ row_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ above_base+48(FP), BX
	MOVQ size+72(FP), DX
	MOVL left+80(FP), AX
	MOVL AX, X0
	MOVL corner+84(FP), AX
	MOVL AX, X2
	MOVL fill+88(FP), AX
	MOVL AX, X11
	PXOR X12, X12
	PUNPCKLBW X12, X0 // left, in 16-bit lanes
	PUNPCKLBW X12, X2 // corner

pixel:
	MOVSS (BX), X1
	MOVSS (SI), X3
	PUNPCKLBW X12, X1 // above
	PUNPCKLBW X12, X3 // difference
	MOVO  X2, X5
	PADDW X2, X5
	PADDW X2, X5
	PSUBW X1, X5
	PSUBW X0, X5      // threshold
	MOVO  X0, X6
	PMINSW X1, X6     // low
	PMAXSW X1, X0     // high

	MOVO  X0, X7
	PCMPGTW X5, X7    // high > threshold: corner, not low
	PCMPGTW X6, X5    // threshold > low: one of those two, not high
	PXOR  X6, X2
	PXOR  X0, X6
	PAND  X7, X2
	PXOR  X6, X2
	PAND  X5, X2
	PXOR  X2, X0
	PADDB X3, X0      // the pixel, and the next one's left

	MOVO  X0, X4
	PACKUSWB X4, X4
	POR   X11, X4
	MOVSS X4, (DI)
	MOVO  X1, X2
	ADDQ $4, DI
	ADDQ $4, BX
	ADDQ DX, SI
	SUBQ $4, CX
	JG   pixel
	RET
