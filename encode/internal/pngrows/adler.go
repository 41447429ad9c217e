package pngrows

import "encoding/binary"

// adler adds data to an Adler-32 checksum. It is several times faster than
// hash/adler32, which would cost a quarter of a screenshot's decoding: it sums
// the even and the odd bytes of each word in four 16-bit lanes.
func adler(sum uint32, data []byte) uint32 {
	const (
		modulus = 65521
		lanes   = 0x00FF_00FF_00FF_00FF
		run     = 1 << 20 // bytes that cannot overflow the 64-bit sums

		// Multiplying by these leaves a weighted sum of the lanes in the top one.
		plain       = 0x0001_0001_0001_0001
		evenWeights = 0x0008_0006_0004_0002
		oddWeights  = 0x0007_0005_0003_0001
	)
	a, b := uint64(sum&0xFFFF), uint64(sum>>16)
	for len(data) > 0 {
		part := data[:min(run, len(data))]
		data = data[len(part):]
		for ; len(part) >= 64; part = part[64:] {
			var even, odd, earlier uint64
			for block, i := (*[64]byte)(part), 0; i <= 48; i += 16 {
				first, second := binary.LittleEndian.Uint64(block[i:]), binary.LittleEndian.Uint64(block[i+8:])
				earlier += 2*(even+odd) + first&lanes + first>>8&lanes
				even += first&lanes + second&lanes
				odd += first>>8&lanes + second>>8&lanes
			}
			b += 64*a + 8*(earlier*plain>>48) + even*evenWeights>>48 + odd*oddWeights>>48
			a += (even + odd) * plain >> 48
		}
		for _, value := range part {
			a += uint64(value)
			b += a
		}
		a, b = a%modulus, b%modulus
	}
	return uint32(b<<16 | a)
}
